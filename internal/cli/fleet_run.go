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

	"hench/internal/backlog"
	"hench/internal/core"
	"hench/internal/engine"
	"hench/internal/fleet"
	"hench/internal/settings"
	"hench/internal/ui"
)

// workerPatience is how long a worker that has just been started may take to show at the broker.
const workerPatience = 8 * time.Second

// runFleet is runBacklog, on the workers.
func (s *session) runFleet(ctx context.Context, dial Dial, f runFlags) error {
	if f.backlog.DryRun {
		return s.runBacklog(ctx, f)
	}
	if err := s.checkFleetFlags(); err != nil {
		return refuse(err)
	}
	l, err := s.openLink(ctx, dial)
	if err != nil {
		return err
	}
	defer l.close()
	if err := s.collectEarlier(ctx, l); err != nil {
		return refuse(err)
	}
	if err := s.catchUp(ctx, l); err != nil {
		return refuse(err)
	}

	opts, err := s.backlogOptions(f)
	if err != nil {
		return err
	}
	source, b, err := s.readTasks(opts)
	if err != nil {
		return refuse(err)
	}
	s.project.pinTasks(b)
	if err := s.checkPublished(ctx, source.Paths(), l); err != nil {
		return refuse(err)
	}
	ready, err := source.Ready()
	if err != nil {
		return refuse(err)
	} else if len(ready) == 0 {
		return s.nothingReady(source, false)
	}
	s.firstBlock = ready[0].Run
	course, err := s.setCourse(ctx, l, f)
	if err != nil {
		return refuse(err)
	}

	terms, err := s.settings.ExportTerms()
	if err != nil {
		return err
	}
	l.spec = &fleet.Spec{Start: s.start, Began: s.clock.Now(), MaxTime: s.run.Limits.Run, Tasks: s.project.tasks, Paths: source.Paths(), Options: opts, Terms: terms}
	follower, err := s.follower(l)
	if err == nil {
		err = follower.Launch(ctx, course, s.run.Limits)
	}
	if err != nil {
		return refuse(err)
	}
	return s.follow(ctx, follower, nil)
}

func (s *session) checkFleetFlags() error {
	for _, setting := range s.settings.Table() {
		if s.settings.Origin(setting.Name()).Flag && slices.Contains(settings.MachineFlags(), setting.Flag) {
			s.warning(fmt.Sprintf("--%s has no effect here: each worker has its own, from its settings or its flags", setting.Flag))
		}
	}
	switch {
	case s.settings.Worktree:
		return errors.New("--worktree does not apply, since the workers have worktrees of their own\nTo keep the work apart, push a new branch and run there.")
	case !s.settings.Rollback:
		return errNoRollback
	default:
		return s.checkWebhook()
	}
}

// readTasks opens the backlog as a run would see it, for a command that takes no task itself.
func (s *session) readTasks(opts backlog.Options) (*backlog.Source, *backlog.Backlog, error) {
	b, err := s.project.openBacklog(readBacklog)
	if err != nil {
		return nil, nil, err
	}
	opts.DryRun = true
	source, err := backlog.NewSource(b, opts)
	return source, b, err
}

// collectEarlier takes in the branch's last run, if that ended with no one following it.
func (s *session) collectEarlier(ctx context.Context, l *link) error {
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

	quiet, project, id := *s.app, s.project.clone(), ui.ShortID(l.spec.Start.RunID)
	quiet.stdout, quiet.stderr = io.Discard, io.Discard
	failure := quiet.sessionOf(project, settings.Defaults()).attachTo(ctx, l, nil)
	var err error
	if l.spec, l.tip, err = l.depot.Spec(ctx, string(l.branch)); err != nil || l.spec != nil {
		return cmp.Or(err, failure)
	}
	s.notef("Run %s had ended with no one following it. To see how it went: hench report --run %[1]s", id)
	return nil
}

// catchUp makes sure that the checkout is at the commit from which the workers start.
func (s *session) catchUp(ctx context.Context, l *link) error {
	repo, remote := s.project.repo, l.depot.Remote
	head, err := repo.Resolve(ctx, "HEAD")
	if err != nil || head == l.tip {
		return err
	}
	if pushed, _ := repo.IsAncestor(ctx, head, l.tip); l.tip == "" || !pushed {
		return fmt.Errorf("%s has commits that %s lacks, and workers see only what is there\nPush them: git push %[2]s %[1]s", l.branch, remote)
	}
	if engine.Busy(repo) || repo.FastForward(ctx, l.tip) != nil {
		return fmt.Errorf("%s is behind %s/%[1]s, from which the workers would start\nCatch up: git pull", l.branch, remote)
	}
	return nil
}

// checkPublished refuses a backlog that workers would not find as the user has it.
func (s *session) checkPublished(ctx context.Context, paths []string, l *link) error {
	p := s.project
	if !filepath.IsLocal(p.tasks) || len(paths) == 0 {
		return fmt.Errorf("%s is outside the project, and workers see only what is on the remote\nMove it in, commit it and push.", p.tasks)
	}
	status, err := p.repo.StatusOf(ctx, paths)
	if err != nil {
		return err
	}
	if len(status.Entries) > 0 || !slices.ContainsFunc(paths, func(path string) bool { return p.repo.Tracks(ctx, path) }) {
		return fmt.Errorf("the backlog in %s is not committed as it is, and workers see only what is on the remote\nCommit it, and then: git push %s %s", p.tasks, l.depot.Remote, l.branch)
	}
	return nil
}

// setCourse fixes the gate, and sizes the run for the workers that are there.
func (s *session) setCourse(ctx context.Context, l *link, f runFlags) (fleet.Course, error) {
	if err := s.chooseGate(); err != nil {
		return fleet.Course{}, err
	}
	policy, set := &s.state.Policy, s.settings
	f.limit(policy)
	policy.Fleet, policy.Push, policy.FallbackModel, s.state.Agents = true, false, false, make([]core.AgentState, 1)
	course := fleet.Course{State: s.state}
	if set.Origin("hench.parallel").Flag { // in a file, these two are about one machine
		course.MaxSlots = set.Parallel
	}
	if set.Origin("hench.gateJobs").Flag {
		course.MaxGates = set.GateJobs
	}
	slots, err := l.broker.Slots(ctx, l.depot.ID)
	for deadline := time.Now().Add(workerPatience); err == nil && slots == 0 && time.Now().Before(deadline); {
		time.Sleep(workerPatience / 30)
		slots, err = l.broker.Slots(ctx, l.depot.ID)
	}
	if err != nil {
		return course, fmt.Errorf("look for workers at %s: %w", l.broker, err)
	} else if slots == 0 {
		return course, fmt.Errorf("no worker serves this repo at %s\nStart one in a clone of it: hench-fleet worker", l.broker)
	}
	course.Fit(slots)
	s.start.Fleet, s.start.Agent, s.start.Slots = true, "the fleet", course.State.Policy.Slots
	s.start.Branch, s.start.Base = string(l.branch), string(l.tip)
	return course, nil
}
