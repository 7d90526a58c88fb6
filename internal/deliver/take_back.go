package deliver

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"hench/internal/git"
)

// TakeBack undoes in a checkout a fast-forward that did not move the branch, however far that got.
// It touches only files that are just as the commit has them, so the user's edits stay.
// The backlog's files, at or below the paths in kept, are only unstaged.
func TakeBack(ctx context.Context, checkout *git.Repo, from, to git.Hash, kept []string) error {
	changes, err := checkout.Changes(ctx, from, to)
	if err != nil {
		return err
	}
	staged, err := checkout.StagedChanges(ctx, "HEAD")
	if err != nil {
		return err
	}
	stagedOtherwise, err := checkout.StagedChanges(ctx, to)
	if err != nil {
		return err
	}
	landing, users := setOf(git.Paths(changes)), setOf(git.Paths(stagedOtherwise))
	ours := slices.DeleteFunc(git.Paths(staged), func(path string) bool { return !landing[path] || users[path] })
	edited, err := checkout.DifferingOnDisk(ctx, ours)
	if err != nil {
		return err
	}
	isEdited := setOf(edited)
	files := slices.DeleteFunc(slices.Clone(ours), func(path string) bool { return under(path, kept) || isEdited[path] })
	if err := errors.Join(checkout.RestoreBoth(ctx, "HEAD", files), checkout.ResetPaths(ctx, "HEAD", ours)); err != nil {
		return fmt.Errorf("take back a landing that did not go through: %w", err)
	}
	return nil
}

// undoFastForward cleans up after a fast-forward that has failed.
// Git writes the index whole, so if the index lacks any part of the landing, git has changed nothing.
// In that case a staged change that matches the landing is the user's own, and stays.
func undoFastForward(ctx context.Context, checkout *git.Repo, m Move) error {
	changes, err := checkout.Changes(ctx, m.From.Tip, m.To)
	if err != nil {
		return err
	}
	lacking, err := checkout.StagedChanges(ctx, m.To)
	if err != nil {
		return err
	}
	landing := setOf(git.Paths(changes))
	if slices.ContainsFunc(lacking, func(change git.Change) bool { return landing[change.Path] }) {
		return checkout.ResetPaths(ctx, "HEAD", m.Written)
	}
	return TakeBack(ctx, checkout, m.From.Tip, m.To, m.Written)
}

func setOf(paths []string) map[string]bool {
	set := make(map[string]bool, len(paths))
	for _, path := range paths {
		set[path] = true
	}
	return set
}

// under reports whether path is one of roots, or lies below one.
func under(path string, roots []string) bool {
	return slices.ContainsFunc(roots, func(root string) bool { return path == root || strings.HasPrefix(path, root+"/") })
}
