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
func (j *job) runCommitHooks(ctx context.Context) (core.Outcome, error) {
	refusal, err := j.preCommit(ctx)
	if err == nil && refusal == "" {
		refusal, err = j.composeMessage(ctx)
	}
	switch {
	case err != nil:
		return "", err
	case refusal == "":
		return "", nil
	case ctx.Err() != nil:
		return core.Interrupted, nil
	}
	j.refuse(core.HookFailed, refusal)
	if j.hookBroken {
		j.Attempt.Detail += "\nInstall what the hook needs, or remove the hook."
		return core.Rejected, nil
	}
	j.log(journal.Event{Kind: journal.HookRefused, Text: refusal})
	return core.HookFailed, nil
}

func (j *job) preCommit(ctx context.Context) (refusal string, err error) {
	if !j.hasHook("pre-commit") {
		return "", nil
	}
	if err := j.writeTree(ctx); err != nil {
		return "", err
	}
	// Many hooks fix files and then fail, expecting to be run again on the result.
	for range 2 {
		before := j.Work.Tree
		refusal = j.hook(ctx, "pre-commit")
		if err := j.snapshot(context.WithoutCancel(ctx)); err != nil {
			return "", err
		}
		if refusal == "" || j.Work.Tree == before {
			break
		}
	}
	return refusal, nil
}

func (j *job) composeMessage(ctx context.Context) (refusal string, err error) {
	if j.Pool != nil {
		j.Work.Pushed = "" // the queue's history is linear
	}
	statusOnly, err := j.site.ws.AllPushed(context.WithoutCancel(ctx), j.Work)
	if err != nil {
		return "", err
	}
	j.Message = j.source.Message(j.Attempt).text(j.Work.Messages, statusOnly || !j.Work.Changed)
	if !j.hasHook("prepare-commit-msg") && !j.hasHook("commit-msg") {
		return "", nil
	}

	file := filepath.Join(j.site.ws.Repo.GitDir, "COMMIT_EDITMSG")
	if err := os.WriteFile(file, []byte(j.Message+"\n"), 0o666); err != nil {
		return "", err
	}
	refusal = j.hook(ctx, "prepare-commit-msg", file, "message")
	if refusal == "" {
		refusal = j.hook(ctx, "commit-msg", file)
	}
	edited, err := os.ReadFile(file)
	if text := strings.TrimSpace(string(edited)); text != "" {
		j.Message = text
	}
	return refusal, err
}

func (j *job) hasHook(name string) bool { return j.site.ws.Repo.HasHook(name, j.config) }

// hook runs a hook if there is one, and returns the digest of its refusal, or "".
func (j *job) hook(ctx context.Context, name string, args ...string) string {
	if !j.hasHook(name) {
		return ""
	}
	var output gate.Digest
	repo := j.site.ws.Repo
	err := repo.RunHook(ctx, git.Hook{Name: name, Args: args, Env: j.env(), Runner: j.site.lease.keeper, Output: io.MultiWriter(&output, &j.denials)})
	if err == nil {
		return ""
	}
	exit, exited := errors.AsType[*proc.ExitError](err)
	j.hookBroken = exited && exit.Code == notFound
	how := errors.Unwrap(err).Error()
	if errors.Is(err, proc.ErrTimeout) {
		how = fmt.Sprintf("timed out after %v (--git-timeout)", repo.Timeout)
	}
	return j.redactor.Replace(strings.TrimSpace(fmt.Sprintf("The %s hook %s.\n%s", name, how, output.String())))
}
