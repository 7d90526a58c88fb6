package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"time"

	"hench/internal/app/agents"
	"hench/internal/app/console"
	"hench/internal/app/exit"
	"hench/internal/app/project"
	"hench/internal/app/run"
	"hench/internal/backlog"
	"hench/internal/backlog/taskfile"
	"hench/internal/cli"
	"hench/internal/core"
	"hench/internal/fleet"
	"hench/internal/git"
	"hench/internal/settings"
	"hench/internal/slot"
	"hench/internal/ui"
)

// workerTimeout is how long a worker that has just been started may take to show at the broker.
const workerTimeout = 8 * time.Second

// runOnWorkers works through a backlog as run.Backlog does, but has the fleet's workers do the work.
func runOnWorkers(ctx context.Context, s *run.Setup, dial Dial, req run.BacklogRequest) (run.Result, error) {
	if req.Options.DryRun {
		return run.Backlog(ctx, s, req)
	}
	if err := checkFlags(s); err != nil {
		return run.Result{}, exit.Refuse(err)
	}
	l, err := openLink(ctx, s, dial)
	if err != nil {
		return run.Result{}, err
	}
	defer l.close()
	if err := collectEarlier(ctx, s, l); err != nil {
		return run.Result{}, exit.Refuse(err)
	}
	if req.Pulls != nil {
		return runWithPulls(ctx, s, l, req)
	}
	if err := catchUp(ctx, s.Project, l); err != nil {
		return run.Result{}, exit.Refuse(err)
	}

	opts, err := req.SourceOptions(s)
	if err != nil {
		return run.Result{}, err
	}
	source, b, err := readTasks(s.Project, opts)
	if err != nil {
		return run.Result{}, exit.Refuse(err)
	}
	s.Project.PinTasks(b)
	if err := checkInRepo(s.Project, source); err != nil {
		return run.Result{}, exit.Refuse(err)
	}
	if err := checkPublished(ctx, s.Project, source.Paths(), l); err != nil {
		return run.Result{}, exit.Refuse(err)
	}
	ready, err := source.Ready()
	if err != nil {
		return run.Result{}, exit.Refuse(err)
	} else if len(ready) == 0 {
		return req.NothingReady(s, source)
	}
	s.Start.Branch = string(l.branch)
	s.Start.Base = string(l.tip)
	return launch(ctx, s, l, req, &fleet.Spec{Paths: source.Paths(), Options: opts}, ready[0].Run, func(ctx context.Context, commit git.Hash) bool {
		published, _ := s.Project.Repo.IsAncestor(ctx, commit, l.tip)
		return published
	})
}

// launch completes a spec, starts its run and follows it.
// firstBlock is the saved settings of the first task, and isPublished reports whether a commit has reached the remote.
func launch(
	ctx context.Context, s *run.Setup, l *link, req run.BacklogRequest, spec *fleet.Spec, firstBlock []byte, isPublished func(context.Context, git.Hash) bool,
) (run.Result, error) {
	if err := s.FixGate(ctx, firstBlock); err != nil {
		return run.Result{}, err
	}
	config, err := sizeRun(ctx, s, l, req)
	if err != nil {
		return run.Result{}, exit.Refuse(err)
	}

	if spec.Terms, err = s.Settings.ExportTerms(); err != nil {
		return run.Result{}, err
	}
	spec.Start = s.Start
	spec.Began = s.Clock.Now()
	spec.MaxTime = s.Engine.Limits.Run
	spec.Branch = string(l.branch)
	spec.Tasks = s.Project.Tasks
	l.spec = spec
	following, err := newFollowing(ctx, s, l, req.JSON)
	if err == nil {
		err = following.follower.Launch(ctx, config, s.Engine.Limits, isPublished)
	}
	if err != nil {
		return run.Result{}, exit.Refuse(err)
	}
	return following.follow(ctx, nil)
}

func checkFlags(s *run.Setup) error {
	for _, setting := range s.Settings.Table() {
		if s.Settings.Origin(setting.Name()).Flag && slices.Contains(settings.MachineFlags(), setting.Flag) {
			s.Notices.Warn(fmt.Sprintf("--%s has no effect here: each worker has its own, from its settings or its flags", setting.Flag))
		}
	}
	if s.Settings.Worktree {
		return errors.New("--worktree does not apply, since the work lands on the remote's branch\nTo keep the work apart, push a new branch and run there.")
	}
	return cmp.Or(run.RefuseLending(s.Settings, "a fleet"), run.CheckWebhook(s.Settings))
}

// readTasks opens the backlog as a run would see it, for a command that takes no task itself.
func readTasks(p *project.Project, opts backlog.Options) (*backlog.Source, *backlog.Backlog, error) {
	b, err := p.OpenBacklog(project.ReadBacklog)
	if err != nil {
		return nil, nil, err
	}
	opts.DryRun = true
	source, err := backlog.NewSource(b, opts)
	return source, b, err
}

// collectEarlier collects the records of the branch's last run, if that run ended with no process following it.
// It refuses if the run is still going.
func collectEarlier(ctx context.Context, s *run.Setup, l *link) error {
	if l.spec == nil && l.follower == 0 {
		return nil
	}
	running := l.follower != 0
	if !running {
		var err error
		if running, err = l.broker.Running(ctx, l.spec.Start.RunID); err != nil && !errors.Is(err, fleet.ErrUnknownRun) {
			return err
		}
	}
	if running {
		return fmt.Errorf("the fleet has a run going on %s\nWatch it with `hench-fleet attach`, or end it with `hench-fleet stop`.", l.branch)
	}

	id := ui.ShortID(l.spec.Start.RunID)
	env := s.Env
	env.Console = &console.Console{In: s.Console.In, Out: io.Discard, Err: io.Discard}
	quiet := run.NewSetup(env, s.Project.Clone(), settings.Defaults(), agents.Tasks)
	result, failure := attach(ctx, quiet, l, nil, false)
	quiet.Close()
	if result.Summary != nil {
		failure = cli.SummaryError(result.Summary)
	}
	var err error
	if l.spec, l.tip, err = l.store.Spec(ctx, string(l.branch)); err != nil || l.spec != nil {
		return cmp.Or(err, failure)
	}
	s.Console.Notef("Run %s had ended with no one following it. To see how it went: hench report --run %[1]s", id)
	return nil
}

// catchUp makes sure that the checkout is at the commit from which the workers start.
func catchUp(ctx context.Context, p *project.Project, l *link) error {
	repo, remote := p.Repo, l.store.Remote
	head, err := repo.Resolve(ctx, "HEAD")
	if err != nil || head == l.tip {
		return err
	}
	if pushed, _ := repo.IsAncestor(ctx, head, l.tip); l.tip == "" || !pushed {
		return fmt.Errorf("%s has commits that %s lacks, and workers see only what is there\nPush them: git push %[2]s %[1]s", l.branch, remote)
	}
	if slot.IsLent(repo) || repo.FastForward(ctx, l.tip, fleet.FollowReason) != nil {
		return fmt.Errorf("%s is behind %s/%[1]s, from which the workers would start\nCatch up: git pull", l.branch, remote)
	}
	return nil
}

// checkInRepo refuses a backlog that cannot be committed, since it is in a database or outside the project.
func checkInRepo(p *project.Project, source *backlog.Source) error {
	if store, ok := source.Backlog().Store.(*taskfile.Store); ok && store.UsesDatabase() {
		return fmt.Errorf("the issues of Beads are in a database, and workers see only what is on the remote\nCopy them with `hench task import %s`, commit that and push.", p.Tasks)
	}
	if !filepath.IsLocal(p.Tasks) || len(source.Paths()) == 0 {
		return fmt.Errorf("%s is outside the project, and workers see only what is on the remote\nMove it in, commit it and push.", p.Tasks)
	}
	return nil
}

// checkPublished refuses a backlog that has uncommitted changes, since workers would not see them.
func checkPublished(ctx context.Context, p *project.Project, paths []string, l *link) error {
	status, err := p.Repo.StatusOf(ctx, paths)
	if err != nil {
		return err
	}
	if len(status.Entries) > 0 || !slices.ContainsFunc(paths, func(path string) bool { return p.Repo.Tracks(ctx, path) }) {
		return fmt.Errorf("the backlog in %s is not committed as it is, and workers see only what is on the remote\nCommit it, and then: git push %s %s", p.Tasks, l.store.Remote, l.branch)
	}
	return nil
}

// sizeRun waits for a worker to appear, and sets the run's slots and gates from the capacity of the workers.
func sizeRun(ctx context.Context, s *run.Setup, l *link, req run.BacklogRequest) (fleet.RunConfig, error) {
	policy, set := &s.State.Policy, s.Settings
	req.Limit(policy)
	policy.Fleet = true
	policy.Serial = false
	policy.Push = false
	policy.FallbackModel = false
	s.State.Agents = make([]core.AgentState, 1)
	config := fleet.RunConfig{State: s.State}
	if set.Origin("hench.parallel").Flag { // in a settings file, parallel and gateJobs are about one machine
		config.MaxSlots = set.Parallel
	}
	if set.Origin("hench.gateJobs").Flag {
		config.MaxGates = set.GateJobs
	}
	roster, err := l.broker.Roster(ctx, l.store.ID)
	for deadline := time.Now().Add(workerTimeout); err == nil && len(roster) == 0 && time.Now().Before(deadline); {
		time.Sleep(workerTimeout / 30)
		roster, err = l.broker.Roster(ctx, l.store.ID)
	}
	if err != nil {
		return config, fmt.Errorf("look for workers at %s: %w", l.broker, err)
	} else if len(roster) == 0 {
		return config, fmt.Errorf("no worker serves this repo at %s\nStart one in a clone of it: hench-fleet worker", l.broker)
	}
	config.Fit(roster.Capacity(nil))
	s.Start.Fleet = true
	s.Start.Agent = "the fleet"
	s.Start.Slots = config.State.Policy.Slots
	s.Start.GateJobs = config.MaxGates
	return config, nil
}
