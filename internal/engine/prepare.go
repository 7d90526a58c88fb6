package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"syscall"
	"time"

	"hench/internal/git"
	"hench/internal/proc"
)

// ErrNoCommit refuses a branch that has no commit.
var ErrNoCommit = errors.New("this branch has no commit yet, so there is nothing to start from\nMake one first: git commit --allow-empty -m \"Start the project\"")

// Prepare finds out, at no cost, whether the run will be able to commit.
func (r *Run) Prepare(ctx context.Context) error {
	r.shared = newShared(r.Secrets)
	var commits []git.Commit
	var identityErr, configErr, versionErr, logErr error
	var asking sync.WaitGroup
	asking.Go(func() { identityErr = CheckIdentity(ctx, r.Repo) })
	asking.Go(func() { r.config, configErr = r.Repo.Config(ctx) })
	asking.Go(func() { versionErr = r.Repo.CheckVersion(ctx) })
	commits, logErr = r.Repo.Log(ctx, git.Range{From: "HEAD", Max: 30})
	if len(commits) > 0 {
		r.FindSecrets(ctx, cmp.Or(r.Start, commits[0].Hash))
	}
	asking.Wait()
	if logErr == nil && len(commits) == 0 {
		return ErrNoCommit
	}
	if err := cmp.Or(logErr, identityErr, configErr, versionErr); err != nil {
		return err
	}
	for _, commit := range commits {
		r.subjects = append(r.subjects, commit.Subject())
	}
	if r.config.Sign {
		return CheckSigning(ctx, r.Repo)
	}
	return nil
}

// GitConfig is git's configuration, as Prepare has read it.
func (r *Run) GitConfig() git.Config { return r.config }

// CheckSigning makes sure that git can sign a commit with no one there to help.
func CheckSigning(ctx context.Context, repo *git.Repo) error {
	const timeout = 10 * time.Second // a prompt for a passphrase would wait for ever
	_, err := repo.WithTimeoutAtMost(timeout).CommitTree(ctx, git.NewCommit{Tree: "HEAD^{tree}", Parent: "HEAD", Message: "Try signing", Sign: true})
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

// checkDisk fails if the repo or one of the folders is on a full disk, so that no agent is paid for work that cannot be saved.
func (r *Run) checkDisk(folders ...string) error {
	for _, dir := range append(folders, r.Repo.CommonDir) {
		if free, err := proc.FreeSpace(dir); err == nil && free < minFreeSpace {
			return fmt.Errorf("%s: %w", dir, syscall.ENOSPC)
		}
	}
	return nil
}

// explainFailure names a full disk as the cause, which git's own words often leave unsaid.
func (r *Run) explainFailure(err error) error {
	if err != nil && (errors.Is(err, syscall.ENOSPC) || r.checkDisk() != nil) {
		return fmt.Errorf("the disk is full: %w\nMake room and give the same command again; it goes on from here.", err)
	}
	return err
}
