package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"hench/internal/agent"
	"hench/internal/backlog"
	"hench/internal/engine"
	"hench/internal/gate"
	"hench/internal/proc"
	"hench/internal/ui"
	"hench/internal/workspace"
)

func (s *session) examineCheckout(ctx context.Context) (string, error) {
	repo := *s.project.repo
	repo.Timeout = s.settings.GitTimeout
	switch {
	case s.settings.Worktree:
		if head, err := repo.Resolve(ctx, "HEAD"); err != nil || head == "" {
			return "", cmp.Or(err, workspace.ErrNoCommit)
		}
		return "the run gets a checkout of its own, without what you have not committed", nil
	case engine.Busy(&repo):
		return "", caution{errors.New("another hench is running in this checkout\nWait for it to end, or use --worktree.")}
	case engine.Crashed(&repo):
		return "", caution{errors.New("the last run here did not finish\nThe next one puts that right, as does `hench status`.")}
	}
	w, err := scanUntouched(ctx, &repo, s.workspaceOptions(s.project.backlogPaths()))
	if err != nil {
		return "", err
	}
	if w.Branch() == "" {
		return "", errDetached
	}
	if s.parallel() && w.RequireClean() != nil {
		return "", caution{errors.New("agents and gates will not see your uncommitted changes\nCommit those that the tasks need.")}
	}
	return fmt.Sprintf("on %s, with nothing of yours uncommitted", w.Branch()), w.RequireClean()
}

func (s *session) examineSigning(ctx context.Context) (string, error) {
	config, err := s.project.repo.Config(ctx)
	if err != nil || !config.Sign {
		return "commits are not signed", err
	}
	return "git can sign with no one there", engine.CheckSigning(ctx, s.project.repo)
}

func (s *session) examineAgents(plan engine.Plan, planErr error) (string, error) {
	for _, name := range s.settings.AgentChain() {
		if command, ok := strings.CutPrefix(name, "exec:"); ok {
			if missing := gate.MissingProgram(command, s.run.Dir); missing != "" {
				return "", fmt.Errorf("the agent %q cannot start: %s was not found\nThe shell must be able to run it in the project's folder.", name, missing)
			}
		}
	}
	var names []string
	for _, worker := range plan.Workers {
		names = append(names, worker.Agent.Name())
	}
	agents := strings.Join(slices.Compact(names), ", then ")
	if plan.Review() != nil {
		agents += ", reviewed by " + plan.Review().Agent.Name()
	}
	return agents + "; a login is not tried before the first call", planErr
}

func (s *session) examineSandbox(plan engine.Plan) (string, error) {
	var access agent.Access
	if len(plan.Workers) > 0 {
		access = plan.Workers[0].Access
	}
	detail := strings.TrimPrefix(s.confinement(access), "sandbox: ")
	if !s.confined() {
		return detail, nil
	}
	// The run's own list is not used, since making it creates folders.
	keeper, err := proc.StartKeeper(proc.KeeperOptions{Writable: []string{s.project.repo.Root}})
	if err != nil {
		return "", fmt.Errorf("%w\nTo run unconfined, give --sandbox=off.", err)
	}
	return detail, keeper.Close()
}

// examineSettings finds what is valid by itself, and yet has a run refused.
func (s *session) examineSettings(ctx context.Context, plan engine.Plan) (string, error) {
	err := cmp.Or(s.checkWebhook(), s.checkCaps(plan))
	// The slots of a live or a dead run are in the way only until that has ended or been put right.
	if repo := s.project.repo; err == nil && s.parallel() && !engine.Busy(repo) && !engine.Crashed(repo) {
		err = s.checkPool(ctx)
	}
	return "they are valid, and fit together", err
}

func (s *session) examineGate(err error) (string, error) {
	if err != nil {
		return "", err
	}
	command := s.start.GateCommand
	if command == "" {
		return "", caution{errors.New("there is no gate, so work will land untested\nName one with --gate CMD.")}
	}
	if missing := gate.MissingProgram(command, s.run.Dir); missing != "" {
		return "", fmt.Errorf("the gate %q cannot start: %s was not found\nInstall it, or name another gate with --gate CMD.", command, missing)
	}
	if err := s.wrongCodeInWorktrees(); err != nil {
		return "", err
	}
	if err := s.lackInSlots(); err != nil {
		return "", caution{err}
	}
	return command, nil
}

// examineBacklog also notes the saved settings of the task that a run would start with.
func (s *session) examineBacklog() (string, error) {
	b, err := s.project.openBacklog(readBacklog)
	if errors.Is(err, errNoBacklog) {
		return "", caution{err} // a goal needs none
	}
	if err != nil {
		return "", err
	}
	b.MaxAttempts = s.settings.MaxAttempts
	view, err := b.View()
	if err != nil {
		return "", err
	}
	if problems := view.Problems(); len(problems) > 0 {
		return "", fmt.Errorf("%s\n`hench task list` names all %s.", problems[0], ui.Plural(len(problems), "fault"))
	}
	ready := view.Ready(backlog.Filter{})
	if len(ready) == 0 {
		return "", caution{errors.New(strings.Join(append([]string{"no task is ready", "Add one with `hench task add`."}, view.Waiting(backlog.Filter{})...), "\n"))}
	}
	s.firstBlock = ready[0].Run
	if file := view.File(); file != nil {
		return fmt.Sprintf("%s ready in %s (%s)", ui.Plural(len(ready), "task"), file.Name, file.Format), nil
	}
	return ui.Plural(len(ready), "task") + " ready", nil
}

func (s *session) examineDisk(context.Context) (string, error) {
	free, err := proc.FreeSpace(s.project.repo.Root)
	if err != nil {
		return "", caution{err}
	}
	tight := fmt.Errorf("only %d MB free\nMake room: builds, transcripts and commits all need some.", free>>20)
	switch {
	case free < fullDisk:
		return "", tight
	case free < tightDisk:
		return "", caution{tight}
	default:
		return fmt.Sprintf("%d GB free", free>>30), nil
	}
}
