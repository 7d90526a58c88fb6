package engine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"hench/internal/core"
	"hench/internal/gate"
	"hench/internal/git"
	"hench/internal/journal"
	"hench/internal/proc"
	"hench/internal/slot"
)

// notFound is a shell's exit code for a program that is missing.
const notFound = 127

// hookRefusal is why a hook has failed. The zero value is a pass.
type hookRefusal struct {
	digest       string
	lacksProgram bool // the hook needs a program that is missing, which no repair would change
}

// runCommitHooks runs the user's commit hooks on the staged work, and fixes the commit's message.
func runCommitHooks(ctx context.Context, u *slotUse) (core.Outcome, error) {
	refusal, err := u.preCommit(ctx)
	byPreCommit := refusal.digest != ""
	if err == nil && refusal.digest == "" {
		refusal, err = u.composeMessage(ctx)
	}
	switch {
	case ctx.Err() != nil && (refusal.digest != "" || err != nil):
		return core.Interrupted, ignoreCancel(ctx, err)
	case err != nil || refusal.digest == "":
		return "", err
	}
	u.p.refuse(core.HookFailed, refusal.digest)
	if refusal.lacksProgram {
		u.p.Attempt.Detail += "\nInstall what the hook needs, or remove the hook."
		return core.Rejected, nil
	}
	u.run.log(u.p, journal.Event{Kind: journal.HookRefused, Text: refusal.digest})
	if byPreCommit {
		err = u.compareHook(ctx, refusal)
	}
	return core.HookFailed, ignoreCancel(ctx, err)
}

// compareHook finds out whether the pre-commit hook fails in the same way with no changes.
func (u *slotUse) compareHook(ctx context.Context, refusal hookRefusal) error {
	// The slot is about to hold other files, so a crash must find the work elsewhere.
	if err := errors.Join(u.run.park(context.WithoutCancel(ctx), u.p, true), u.EndWork()); err != nil {
		return err
	}
	at := u.Position()
	at.Tree = at.HeadTree
	at.Generated = nil
	if err := u.checkOut(ctx, at); err != nil {
		return err
	}
	u.p.Attempt.AsAtStart = gate.FailsAs(refusal.digest, u.hook(ctx, "pre-commit").digest)
	return nil
}

// stageWork gives the hooks a fresh repository with the work staged on its base, whatever the agent has done to its own.
func (u *slotUse) stageWork(ctx context.Context) error {
	at := u.Position()
	at.Tree = u.p.Work.Tree
	at.Generated = slot.Layers(u.p.Work.Generated)
	return u.checkOutWork(ctx, at)
}

func (u *slotUse) preCommit(ctx context.Context) (refusal hookRefusal, err error) {
	if !u.hasHook("pre-commit") {
		return refusal, nil
	}
	dropped := u.p.Work.Dropped
	// Many hooks fix files and then fail, expecting to be run again on the result.
	for range 2 {
		before := u.p.Work.Tree
		if err := u.stageWork(ctx); err != nil {
			return refusal, err
		}
		refusal = u.hook(ctx, "pre-commit")
		if err := u.snapshot(ctx); err != nil {
			return refusal, err
		}
		if refusal.digest == "" || u.p.Work.Tree == before {
			break
		}
	}
	u.p.Work.Dropped = dropped
	return refusal, nil
}

// composeMessage sets the job's commit message.
// If the hooks refuse it, each of the source's other subjects is tried.
func (u *slotUse) composeMessage(ctx context.Context) (refusal hookRefusal, err error) {
	r, p := u.run, u.p
	statusOnly := !p.Work.Changed
	if p.Work.Pushed != "" {
		pushed, err := r.Repo.TreeOf(context.WithoutCancel(ctx), p.Work.Pushed)
		if err != nil {
			return refusal, err
		}
		statusOnly = pushed == p.Work.Tree
	}
	message := r.Source.Message(ctx, p.Attempt)
	p.Message = message.text(p.Work.Messages, statusOnly)
	if !slices.ContainsFunc([]string{"prepare-commit-msg", "commit-msg"}, u.hasHook) {
		return refusal, nil
	}
	if err := u.stageWork(ctx); err != nil {
		return refusal, err
	}

	tried := slices.Compact(slices.Insert(slices.Clone(message.Alternatives), 0, message.Subject))
	for _, message.Subject = range tried {
		p.Message = message.text(p.Work.Messages, statusOnly)
		if refusal, err = u.runMessageHooks(ctx); err != nil || refusal.digest == "" || refusal.lacksProgram || ctx.Err() != nil {
			return refusal, err
		}
	}
	refusal.digest += "\n\nIt refuses the commit's message with each of these subjects. If that is why, give one that it takes as `subject` in your result.\n" +
		r.redactor.Replace(strings.Join(tried, "\n"))
	return refusal, nil
}

// runMessageHooks lets the hooks edit the job's message, and refuse it.
func (u *slotUse) runMessageHooks(ctx context.Context) (refusal hookRefusal, err error) {
	p := u.p
	file := filepath.Join(u.Repo().GitDir, "COMMIT_EDITMSG")
	if err := os.WriteFile(file, []byte(p.Message+"\n"), 0o666); err != nil {
		return refusal, fmt.Errorf("give the hooks the message: %w", err)
	}
	refusal = u.hook(ctx, "prepare-commit-msg", file, "message")
	if refusal.digest == "" {
		refusal = u.hook(ctx, "commit-msg", file)
	}
	edited, err := os.ReadFile(file)
	if err != nil {
		return refusal, fmt.Errorf("read the message after the hooks: %w", err)
	}
	if text := strings.TrimSpace(string(edited)); text != "" {
		p.Message = text
	}
	return refusal, nil
}

// postCommit runs the post-commit hook with the landed commit at HEAD.
// As in git, the hook cannot undo the landing.
func (r *Run) postCommit(ctx context.Context, p *Progress) {
	if !r.Repo.HasHook("post-commit", r.config) {
		return
	}
	use, err := r.take(ctx, r.Slots.forHooks(), p)
	if err == nil {
		defer use.done()
		err = use.checkOut(ctx, p.Receipt.position())
	}
	if err != nil {
		r.Journal.Warn("the post-commit hook could not run: " + err.Error())
	} else if refusal := use.hook(ctx, "post-commit"); refusal.digest != "" {
		r.Journal.Warn(refusal.digest)
	}
}

// hasHook reports whether the slot or the user's checkout has a hook. The agent may have removed the slot's copy.
func (u *slotUse) hasHook(name string) bool {
	return u.run.Repo.HasHook(name, u.run.config) || u.Repo().HasHook(name, u.run.config)
}

func (u *slotUse) hook(ctx context.Context, name string, args ...string) hookRefusal {
	if !u.hasHook(name) {
		return hookRefusal{}
	}
	return u.run.runHook(ctx, u.Repo(), git.Hook{Name: name, Args: args, Env: u.env(), Output: &u.denials})
}

// runHook runs a hook with the runner of repo's view.
func (r *Run) runHook(ctx context.Context, repo *git.Repo, hook git.Hook) hookRefusal {
	var output gate.Digest
	hook.Output = io.MultiWriter(&output, hook.Output)
	err := repo.RunHook(ctx, hook)
	if err == nil {
		return hookRefusal{}
	}
	exit, exited := errors.AsType[*proc.ExitError](err)
	how := errors.Unwrap(err).Error()
	if errors.Is(err, proc.ErrTimeout) {
		how = fmt.Sprintf("timed out after %v (--git-timeout)", repo.Timeout)
	}
	return hookRefusal{
		digest:       r.redactor.Replace(strings.TrimSpace(fmt.Sprintf("The %s hook %s.\n%s", hook.Name, how, output.String()))),
		lacksProgram: exited && exit.Code == notFound,
	}
}
