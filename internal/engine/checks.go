package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"syscall"
	"time"

	"hench/internal/git"
	"hench/internal/proc"
	"hench/internal/workspace"
)

// Prepare finds out, at no cost, whether the run will be able to commit.
func (r *Run) Prepare(ctx context.Context, repo *git.Repo) error {
	var head git.Hash
	var commits []git.Commit
	var headErr, identityErr, configErr, logErr error
	var asking sync.WaitGroup
	asking.Go(func() { identityErr = CheckIdentity(ctx, repo) })
	asking.Go(func() { r.config, configErr = repo.Config(ctx) })
	asking.Go(func() { commits, logErr = repo.Log(ctx, git.Range{From: "HEAD", Max: 30}) })
	head, headErr = repo.Resolve(ctx, "HEAD")
	asking.Wait()
	if headErr == nil && head == "" {
		return workspace.ErrNoCommit
	}
	if err := cmp.Or(headErr, identityErr, configErr, logErr); err != nil {
		return err
	}
	for _, commit := range commits {
		r.subjects = append(r.subjects, commit.Subject())
	}
	if r.config.Sign {
		return CheckSigning(ctx, repo)
	}
	return nil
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
