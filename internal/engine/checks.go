package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"syscall"
	"time"

	"hench/internal/git"
	"hench/internal/proc"
	"hench/internal/workspace"
)

// Prepare finds out, at no cost, whether the run will be able to commit.
func (r *Run) Prepare(ctx context.Context, repo *git.Repo) error {
	if head, err := repo.Resolve(ctx, "HEAD"); err != nil || head == "" {
		return cmp.Or(err, workspace.ErrNoCommit)
	}
	if err := CheckIdentity(ctx, repo); err != nil {
		return err
	}
	var err error
	if r.config, err = repo.Config(ctx); err != nil {
		return err
	}
	if r.config.Sign {
		if err := CheckSigning(ctx, repo); err != nil {
			return err
		}
	}
	commits, err := repo.Log(ctx, git.Range{From: "HEAD", Max: 30})
	for _, commit := range commits {
		r.subjects = append(r.subjects, commit.Subject())
	}
	return err
}

// CheckSigning makes sure that git can sign a commit with no one there to help.
func CheckSigning(ctx context.Context, repo *git.Repo) error {
	hurried := *repo
	hurried.Timeout = min(repo.Timeout, 10*time.Second)
	_, err := hurried.CommitTree(ctx, git.NewCommit{Tree: "HEAD^{tree}", Parent: "HEAD", Message: "Try signing", Sign: true})
	if err != nil {
		return fmt.Errorf("commit.gpgsign is on, and git cannot sign unattended: %w\n"+
			"Unlock the key for the night, or turn signing off for this repo: git config commit.gpgsign false", err)
	}
	return nil
}

// CheckIdentity makes sure that git knows whose commits these will be.
func CheckIdentity(ctx context.Context, repo *git.Repo) error {
	if !repo.HasIdentity(ctx) {
		return errors.New("git has no identity to commit with\nSet one: git config --global user.name \"Your Name\" && git config --global user.email you@example.com")
	}
	return nil
}

// minFreeSpace is the room below which an attempt could not even be recorded.
const minFreeSpace = 128 << 10

// checkDisk keeps an agent from being paid for work that could not be saved.
func (r *Run) checkDisk() error {
	if free, err := proc.FreeSpace(r.Dir); err == nil && free < minFreeSpace {
		return fmt.Errorf("%s: %w", r.Dir, syscall.ENOSPC)
	}
	return nil
}

// explainFailure names a full disk as the cause, which git's own words often leave unsaid.
func (r *Run) explainFailure(err error) error {
	if errors.Is(err, syscall.ENOSPC) || r.checkDisk() != nil || strings.Contains(err.Error(), "No space left") {
		return fmt.Errorf("the disk is full: %w\nMake room and give the same command again; it goes on from here.", err)
	}
	return err
}
