package run

import (
	"cmp"
	"context"
	"sync"

	"hench/internal/app/exit"
	"hench/internal/app/project"
	"hench/internal/backlog"
	"hench/internal/backlog/relay"
	"hench/internal/backlog/rex"
	"hench/internal/core"
	"hench/internal/engine"
	"hench/internal/git"
	"hench/internal/secret"
	"hench/internal/settings"
	"hench/internal/ui"
)

// A run gives up after so many stuck tasks with no landing between them.
const (
	maxStuckAlike  = 3 // if they all fail in the same way
	maxStuckInARow = 10
)

// BacklogRequest is what `hench run` asks for, beside the settings.
type BacklogRequest struct {
	Options     backlog.Options // which tasks to take
	Iterations  int             // how many tasks to take; 0 is all that are ready
	Unattended  bool            // ask neither for a task nor about a failed gate
	NoQuestions bool            // do not ask whether to pay for work on a branch that fails
	ContextFile string          // a file whose text goes into each brief; may be empty
	JSON        bool            // the result will be JSON, so there is no screen
	// Pulls, if set, has each task delivered as a pull request.
	Pulls *PullOptions
}

// Backlog works through a project's tasks.
func Backlog(ctx context.Context, s *Setup, req BacklogRequest) (Result, error) {
	if req.Pulls != nil {
		return req.pullRequests(ctx, s)
	}
	var code CodeContext
	req.Options.Code = code.Section
	req.Options.Likely = code.Likely
	req.Options.Parallel = Parallel(s.Agents)
	if req.Options.DryRun { // the files are indexed while the backlog is read
		s.onClose(code.Open(ctx, s.Project, s.Engine.Secrets, s.Project.BacklogPaths(), true, s.Notices.Warn))
		s.Engine.FindSecrets(ctx, "HEAD")
	}
	source, err := req.OpenSource(ctx, s)
	if err != nil {
		return Result{}, err
	}
	ready, err := source.Ready()
	if err != nil {
		return Result{}, exit.Refuse(err)
	}
	if len(ready) == 0 {
		return req.NothingReady(s, source)
	}
	firstBlock := ready[0].Run
	if req.Options.DryRun {
		return nextBrief(ctx, s, source, firstBlock)
	}
	s.onClose(code.Open(ctx, s.Checkout.Project(), s.Engine.Secrets, source.Paths(), false, s.Notices.Warn))

	if err := readyForTasks(ctx, s, source, firstBlock); err != nil {
		return Result{}, err
	}
	present := s.Console.Interactive() && !req.Unattended
	if present && req.Options.Task == "" {
		task, err := pickTask(ctx, s.Console, ready)
		if task == nil {
			return Result{}, err
		}
		source.StartWith(task.ID)
	}

	if err := startOnTasks(ctx, s, source); err != nil {
		return Result{}, exit.Refuse(err)
	}
	req.Limit(&s.State.Policy)
	return Driver{
		Loop: s.Engine.Drive, Rows: func() []ui.Row { return NotReadyRows(source) }, JSON: req.JSON,
		Decisions:        func() []backlog.Decision { return Decisions(s, source) },
		attended:         present && req.Iterations == 1 && !req.Options.Parallel,
		confirmsRedStart: !req.NoQuestions && CanAsk(s.Console),
	}.Drive(ctx, s)
}

// readyForTasks refuses a run that could not work, before anything is spent.
func readyForTasks(ctx context.Context, s *Setup, source *backlog.Source, firstBlock []byte) error {
	if err := s.Checkout.Open(ctx, source.Paths()); err != nil {
		return err
	}
	if err := s.prepare(ctx, firstBlock); err != nil {
		return err
	}
	if err := s.Checkout.RequireBranch(); err != nil {
		return err
	}
	return s.Checkout.checkPush(ctx, s.Checkout.state.Branch)
}

// startOnTasks gives the engine its source, slots and delivery, and starts the relay through which agents change the backlog.
func startOnTasks(ctx context.Context, s *Setup, source *backlog.Source) error {
	if Parallel(s.Agents) {
		slots, gates := s.Settings.Parallel, cmp.Or(s.Settings.GateJobs, s.Settings.Parallel)
		s.Start.Slots = slots
		s.Start.GateJobs = gates
		s.Start.GateEach = s.Settings.GateEach
		s.State.Policy.Serial = false
		s.State.Policy.Slots = slots
		s.State.Policy.GateJobs = gates
		s.Engine.Slots = engine.Slots{Agents: slots, Gates: gates}
		s.Engine.Overlapping = true
	}
	c, b := s.Checkout, source.Backlog()
	if err := c.Start(ctx, &Tasks{Backlog: b, Source: source, Statuses: source}); err != nil {
		return err
	}
	s.Engine.Source = c.backlog
	b.Elsewhere.Into = func() git.Hash { return git.Hash(c.target.Branch().Ref()) }

	at := relay.Location{Project: s.Project.Layout.Root, Slots: c.results.Root, Tasks: s.Project.Tasks, Ledger: b.Ledger.Dir}
	if !s.Settings.LendsCheckout() {
		at.Slots, _ = s.SlotsDir() // Checkout.Start has reported any error
	}
	server, err := relay.Serve(relay.Options{
		Secrets: s.Engine.Secrets,
		With: func(ctx context.Context, use func(*backlog.Backlog) error) error {
			return c.backlog.With(ctx, func(string) error { return use(b) })
		},
		Locate: func(ctx context.Context) (relay.Location, error) {
			now := at
			err := c.backlog.With(ctx, func(root string) error {
				now.Files = root
				return nil
			})
			return now, err
		},
	})
	if err != nil {
		return err
	}
	s.Engine.Env = server.Env()
	c.closers = append(c.closers, func(context.Context) error { return server.Close() })
	return nil
}

// Limit sets the caps that only a backlog's run has.
func (req BacklogRequest) Limit(policy *core.Policy) {
	policy.MaxStuck = maxStuckInARow
	policy.MaxStuckAlike = maxStuckAlike
	policy.Separate = req.Pulls != nil
	if req.Iterations > 0 {
		policy.MaxItems = &req.Iterations
	}
}

// SourceOptions says which tasks the run takes, and what their briefs hold.
func (req BacklogRequest) SourceOptions(s *Setup) (opts backlog.Options, err error) {
	opts = req.Options
	opts.Prefix = s.Project.Prefix
	opts.MaxAttempts = s.Settings.MaxAttempts
	opts.Warn = s.Notices.Warn
	opts.PullRequests = req.Pulls != nil
	if req.ContextFile != "" {
		opts.Context, err = readContextFile(req.ContextFile)
	}
	return opts, err
}

func readContextFile(path string) (string, error) {
	text, err := settings.ReadText(path)
	if err != nil {
		return "", exit.Refusef("read --context-file: %w", err)
	}
	return text, nil
}

// OpenSource takes the checkout, unless this is a dry run, and opens the backlog.
func (req BacklogRequest) OpenSource(ctx context.Context, s *Setup) (*backlog.Source, error) {
	opts, err := req.SourceOptions(s)
	if err != nil {
		return nil, err
	}
	b, err := req.openBacklog(ctx, s)
	if err != nil {
		return nil, err
	}
	source, err := backlog.NewSource(b, opts)
	return source, exit.Refuse(err)
}

func (req BacklogRequest) openBacklog(ctx context.Context, s *Setup) (*backlog.Backlog, error) {
	use := project.ReadBacklog
	if !req.Options.DryRun {
		use = project.WriteBacklog
		take := s.Checkout.Acquire
		if s.Settings.Worktree {
			take = worktrees{s}.enterForBacklog
		}
		if err := take(ctx); err != nil {
			return nil, err
		}
	}
	b, err := s.Project.OpenBacklog(use)
	if err != nil {
		return nil, err
	}
	s.Origin.Tasks = s.Project.PinTasks(b)
	if store, ok := b.Store.(*rex.Store); ok && req.Options.DryRun {
		b.Store = storeReadOnce{store, sync.OnceValues(store.Load)}
	}
	b.Elsewhere = s.Project.Elsewhere(s.Checkout.results)
	return b, nil
}

// NothingReady is the result of a request whose source has no task ready.
func (req BacklogRequest) NothingReady(s *Setup, source *backlog.Source) (Result, error) {
	waiting, err := source.Waiting()
	if err != nil {
		return Result{}, err
	}
	idle := &Idle{Waiting: waiting, Decisions: Decisions(s, source)}
	if !req.Options.DryRun {
		idle.View = idleView(s, req.Pulls != nil)
	}
	return Result{Idle: idle}, nil
}

// Decisions lists, for a summary, what agents have left to the user.
func Decisions(s *Setup, source *backlog.Source) []backlog.Decision {
	decisions, _ := source.Decisions(s.Engine.ID) // a backlog that cannot be read has been reported
	return secret.Redact(s.Engine.Secrets, decisions)
}

// NotReadyRows says, for a summary, why the tasks that are left wait.
func NotReadyRows(source *backlog.Source) []ui.Row {
	waiting, _ := source.Waiting() // a backlog that cannot be read has been reported
	return []ui.Row{{Label: "not ready", Lines: waiting}}
}
