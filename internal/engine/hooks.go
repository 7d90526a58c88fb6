package engine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"hench/internal/core"
	"hench/internal/gate"
	"hench/internal/git"
	"hench/internal/journal"
	"hench/internal/proc"
)

// notFound is a shell's exit code for a program that is missing.
const notFound = 127

// runCommitHooks gives the user's hooks their say on the staged work and its message.
// They come before the gate, since a formatter changes the tree. The outcome is empty if none objects.
func (r *Run) runCommitHooks(ctx context.Context) (core.Outcome, error) {
	refusal, err := r.preCommit(ctx)
	if err == nil && refusal == "" {
		refusal, err = r.composeMessage(ctx)
	}
	switch {
	case err != nil:
		return "", err
	case refusal == "":
		return "", nil
	case ctx.Err() != nil:
		return core.Interrupted, nil
	}
	r.refuse(core.HookFailed, refusal)
	if r.job.hookBroken {
		r.job.attempt.Detail += "\nInstall what the hook needs, or remove the hook."
		return core.Rejected, nil
	}
	r.Journal.Add(journal.Event{Kind: journal.HookRefused, Text: refusal})
	return core.HookFailed, nil
}

func (r *Run) preCommit(ctx context.Context) (refusal string, err error) {
	if !r.hasHook("pre-commit") {
		return "", nil
	}
	// Many hooks fix files and then fail, expecting to be run again on the result.
	for range 2 {
		before := r.job.work.Tree
		refusal = r.hook(ctx, "pre-commit")
		if err := r.snapshot(context.WithoutCancel(ctx)); err != nil {
			return "", err
		}
		if refusal == "" || r.job.work.Tree == before {
			break
		}
	}
	return refusal, nil
}

func (r *Run) composeMessage(ctx context.Context) (refusal string, err error) {
	statusOnly, err := r.Workspace.AllPushed(context.WithoutCancel(ctx), r.job.work)
	if err != nil {
		return "", err
	}
	r.job.message = r.Source.Message(r.job.attempt).text(r.job.work.Messages, statusOnly || !r.job.work.Changed)
	if !r.hasHook("prepare-commit-msg") && !r.hasHook("commit-msg") {
		return "", nil
	}

	file := filepath.Join(r.Workspace.Repo.GitDir, "COMMIT_EDITMSG")
	if err := os.WriteFile(file, []byte(r.job.message+"\n"), 0o666); err != nil {
		return "", err
	}
	if refusal = r.hook(ctx, "prepare-commit-msg", file, "message"); refusal == "" {
		refusal = r.hook(ctx, "commit-msg", file)
	}
	edited, err := os.ReadFile(file)
	if text := strings.TrimSpace(string(edited)); text != "" {
		r.job.message = text
	}
	return refusal, err
}

func (r *Run) hasHook(name string) bool { return r.Workspace.Repo.HasHook(name, r.config) }

// hook runs a hook if there is one, and returns the digest of its refusal, or "".
func (r *Run) hook(ctx context.Context, name string, args ...string) string {
	if !r.hasHook(name) {
		return ""
	}
	var output gate.Digest
	repo := r.Workspace.Repo
	err := repo.RunHook(ctx, git.Hook{Name: name, Args: args, Env: r.env(), Runner: r.Lease.keeper, Output: io.MultiWriter(&output, &r.denials)})
	if err == nil {
		return ""
	}
	exit, exited := errors.AsType[*proc.ExitError](err)
	r.job.hookBroken = exited && exit.Code == notFound
	how := errors.Unwrap(err).Error()
	if errors.Is(err, proc.ErrTimeout) {
		how = fmt.Sprintf("timed out after %v (--git-timeout)", repo.Timeout)
	}
	return r.redactor.Replace(strings.TrimSpace(fmt.Sprintf("The %s hook %s.\n%s", name, how, output.String())))
}
