package slot

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"
	"time"

	"hench/internal/core"
	"hench/internal/git"
)

// workRefs holds the work that has left its slot and has yet to land or be shelved: a ref for each item of each run.
const workRefs = "refs/hench/work/"

// WorkRefs is the prefix of the refs of one run's saved work.
func WorkRefs(run string) string { return workRefs + run + "/" }

// WorkRef names the ref that holds a run's work on an item.
func WorkRef(run string, item core.ItemID) string {
	return fmt.Sprintf("%s%.8x", WorkRefs(run), sha256.Sum256([]byte(item)))
}

// SaveWork gives work its commit and a ref, so that a crash cannot lose it. The commit has message, or else the agent's messages.
func SaveWork(ctx context.Context, repo *git.Repo, run string, work Work, message string, label Label) (Shelf, error) {
	if message == "" {
		message = strings.Join(append([]string{label.Title}, work.Messages...), "\n\n")
	}
	commit, err := repo.CommitTree(ctx, git.NewCommit{Tree: work.Tree, Parent: work.Base, Message: message})
	ref := WorkRef(run, label.Item)
	if err == nil {
		err = repo.SetRef(ctx, ref, commit)
	}
	if err != nil {
		return Shelf{}, fmt.Errorf("save the work on %q: %w", label.Title, err)
	}
	return Shelf{ID: commit.Short(), Ref: ref, Commit: commit, Time: time.Now(), Label: label}, nil
}

// DropWork drops the ref of work that has landed, unless the ref now holds later work on the same item.
func DropWork(ctx context.Context, repo *git.Repo, saved Shelf) error {
	if saved.Ref == "" || repo.DeleteRefAt(ctx, saved.Ref, saved.Commit) == nil {
		return nil
	}
	if now, err := repo.Resolve(ctx, saved.Ref); err != nil || now != saved.Commit {
		return err
	}
	return repo.DeleteRefAt(ctx, saved.Ref, saved.Commit)
}
