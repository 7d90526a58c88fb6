package cli

import (
	"context"
	"sync"

	"hench/internal/backlog"
	"hench/internal/backlog/rex"
	"hench/internal/core"
	"hench/internal/settings"
	"hench/internal/ui"
)

// maxStuckInARow is how many tasks may get stuck, one after another, before a run gives up.
const maxStuckInARow = 3

func (s *session) runBacklog(ctx context.Context, f runFlags) error {
	var code codeContext
	f.backlog.Code, f.backlog.Likely, f.backlog.Parallel = code.section, code.likely, s.parallel()
	if f.backlog.DryRun {
		closeCode := code.open(ctx, s, s.project.backlogPaths(), true) // the files are indexed while the backlog is read
		defer closeCode()
	}
	source, err := s.openSource(ctx, f)
	if err != nil {
		return err
	}
	ready, err := source.Ready()
	if err != nil {
		return refuse(err)
	}
	if len(ready) == 0 {
		return s.nothingReady(source, f.backlog.DryRun)
	}
	s.firstBlock = ready[0].Run
	if f.backlog.DryRun {
		return s.printBrief(ctx, source)
	}
	closeCode := code.open(ctx, s, source.Paths(), false)
	defer closeCode()

	if err := s.checkBacklogRun(ctx, source); err != nil {
		return err
	}
	present := s.interactive() && !f.auto && !f.yes && !f.loop && !f.backlog.EpicByEpic
	s.attended = present && f.iterations == 1 && !s.parallel()
	if present && f.backlog.Task == "" {
		task, err := s.pickTask(ctx, ready)
		if task == nil {
			return err
		}
		source.StartWith(task.ID)
	}

	if err := s.run.Workspace.BackUp(ctx); err != nil {
		return refuse(err)
	}
	f.limit(&s.state.Policy)
	return s.drive(ctx, s.run.Drive, func() []ui.Row { return notReadyRows(source) })
}

// limit sets the caps that only a backlog's run has.
func (f runFlags) limit(policy *core.Policy) {
	policy.MaxStuck = maxStuckInARow
	if f.iterations > 0 {
		policy.MaxItems = &f.iterations
	}
}

func notReadyRows(source *backlog.Source) []ui.Row {
	waiting, _ := source.Waiting() // a backlog that cannot be read has been reported
	return []ui.Row{{Label: "not ready", Lines: waiting}}
}

// backlogOptions says which tasks the run takes, and what their briefs hold.
func (s *session) backlogOptions(f runFlags) (opts backlog.Options, err error) {
	opts = f.backlog
	opts.Prefix, opts.MaxAttempts, opts.Warn = s.project.prefix, s.settings.MaxAttempts, s.warning
	if f.contextFile != "" {
		if opts.Context, err = settings.ReadText(f.contextFile); err != nil {
			return opts, refusef("read --context-file: %w", err)
		}
	}
	return opts, nil
}

// openSource takes the checkout, unless this is a dry run, and opens the backlog.
func (s *session) openSource(ctx context.Context, f runFlags) (*backlog.Source, error) {
	opts, err := s.backlogOptions(f)
	if err != nil {
		return nil, err
	}
	use := readBacklog
	if !opts.DryRun {
		use = writeBacklog
		take := s.acquire
		if s.settings.Worktree {
			take = s.enterBacklogWorktree
		}
		if err := take(ctx); err != nil {
			return nil, err
		}
	}
	b, err := s.project.openBacklog(use)
	if err != nil {
		return nil, err
	}
	s.run.Origin.Tasks = s.project.pinTasks(b)
	if store, ok := b.Store.(*rex.Store); ok && opts.DryRun {
		b.Store = storeReadOnce{store, sync.OnceValues(store.Load)}
	}
	opts.Elsewhere = s.project.landedElsewhere(ctx)
	source, err := backlog.NewSource(b, opts)
	return source, refuse(err)
}

// checkBacklogRun refuses a run that could not work, before anything is spent.
func (s *session) checkBacklogRun(ctx context.Context, source *backlog.Source) error {
	if err := s.openWorkspace(ctx, source.Paths()); err != nil {
		return err
	}
	if err := s.prepare(ctx); err != nil {
		return err
	}
	if s.run.Workspace.Branch() == "" {
		return refuse(errDetached)
	}
	s.run.Source = source
	if s.parallel() {
		return refuse(s.openPool(ctx, source))
	}
	return nil
}

func (s *session) nothingReady(source *backlog.Source, dryRun bool) error {
	waiting, err := source.Waiting()
	if err != nil {
		return err
	}
	s.tellNothingReady(waiting)
	if !s.asJSON {
		return nil
	}
	if dryRun {
		return s.printJSON(nil)
	}
	view := ui.NewView()
	view.Start, view.Ending, view.Began, view.Ended = s.start, core.NothingReady, s.clock.Now(), s.clock.Now()
	return s.printJSON(view.Report(exitOK))
}
