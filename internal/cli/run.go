package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"hench/internal/backlog"
	"hench/internal/core"
	"hench/internal/engine"
	"hench/internal/settings"
	"hench/internal/ui"
)

// maxStuckInARow is how many tasks may get stuck, one after another, before a run gives up.
const maxStuckInARow = 3

// runFlags are the flags of `hench run` that are not settings.
type runFlags struct {
	backlog     backlog.Options
	auto, yes   bool
	loop        bool
	iterations  int
	contextFile string
	asJSON      bool
	resolve     bool
}

func (a *app) runCommand(run func(*session, context.Context, runFlags) error) *cobra.Command {
	var f runFlags
	cmd := &cobra.Command{
		Use:   "run [folder]",
		Short: "Work through the backlog, one tested commit per task",
		Example: `  hench run --loop                   # until no task is ready
  hench run --auto --iterations 4    # the next four
  hench run --task 7c1e0a52          # this one
  hench run --dry-run                # print the next brief`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if f.iterations < 1 {
				return refusef("--iterations must be 1 or more")
			}
			if (f.loop || f.backlog.EpicByEpic) && !cmd.Flags().Changed("iterations") {
				f.iterations = 0
			}
			if f.resolve {
				return a.printResolution(cmd.Context(), cmd.Flags(), args, f)
			}
			p, err := needRepo(findProject(cmd.Context(), args))
			if err != nil {
				return err
			}
			a.chooseTasks(p)
			s, err := a.openSession(p, settings.Defaults(), cmd.Flags())
			if err != nil {
				return err
			}
			defer s.close()
			if s.parallel() && s.settings.Origin("hench.parallel").Flag && !cmd.Flags().Changed("iterations") && f.backlog.Task == "" {
				f.loop, f.iterations = true, 0 // one task would leave the other slots idle
			}
			s.asJSON = f.asJSON
			return run(s, cmd.Context(), f)
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&f.auto, "auto", false, "take the next task without asking")
	flags.BoolVar(&f.loop, "loop", false, "go on until no task is ready")
	flags.IntVar(&f.iterations, "iterations", 1, "take up to this many tasks")
	flags.StringVar(&f.backlog.Task, "task", "", "start with the task that has this `id`, even if it is stuck or declined")
	a.addTasksFlag(flags)
	flags.StringVar(&f.backlog.Epic, "epic", "", "take only tasks of the epic with this id or `title`")
	flags.BoolVar(&f.backlog.EpicByEpic, "epic-by-epic", false, "work through every epic, one at a time")
	flags.StringSliceVar(&f.backlog.Tags, "tags", nil, "take only tasks with one of these `tags`")
	flags.BoolVar(&f.backlog.ResetDeferred, "reset-deferred", false, "first make deferred, failing, stuck and declined tasks pending again")
	flags.StringVar(&f.contextFile, "context-file", "", "add the text of this `file` to each brief")
	flags.BoolVar(&f.backlog.DryRun, "dry-run", false, "print the next task's brief, and change nothing")
	flags.BoolVar(&f.resolve, "resolve", false, "print the settings that the run would use as JSON, and change nothing")
	flags.BoolVarP(&f.yes, "yes", "y", false, "ask nothing")
	flags.BoolVar(&f.asJSON, "json", false, "print the summary as JSON")
	settings.AddFlags(flags, settings.Defaults())
	cmd.MarkFlagsMutuallyExclusive("epic", "epic-by-epic")
	return a.detachable(cmd)
}

func (s *session) runBacklog(ctx context.Context, f runFlags) error {
	var code codeContext
	f.backlog.Code, f.backlog.Likely, f.backlog.Parallel = code.section, code.likely, s.parallel()
	source, err := s.openTasks(ctx, f)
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
	defer code.open(ctx, s, source.Paths(), f.backlog.DryRun)()
	if s.firstBlock = ready[0].Run; f.backlog.DryRun {
		return s.printBrief(ctx, source)
	}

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
	if policy.MaxStuck = maxStuckInARow; f.iterations > 0 {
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

// openTasks takes the checkout, unless this is a dry run, and opens the backlog.
func (s *session) openTasks(ctx context.Context, f runFlags) (*backlog.Source, error) {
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
	opts.Elsewhere = s.project.landedElsewhere(ctx)
	source, err := backlog.NewSource(b, opts)
	return source, refuse(err)
}

// checkBacklogRun refuses a run that could not work, before anything is spent.
func (s *session) checkBacklogRun(ctx context.Context, source *backlog.Source) error {
	if err := s.openWorkspace(ctx, source.Paths()); err != nil {
		return err
	}
	if s.run.Workspace.Branch() == "" {
		return refuse(errDetached)
	}
	if s.run.Source = source; s.parallel() {
		return refuse(s.openPool(ctx, source))
	}
	return nil
}

func (s *session) nothingReady(source *backlog.Source, dryRun bool) error {
	waiting, err := source.Waiting()
	if err != nil {
		return err
	}
	s.notef("No task is ready.")
	for _, line := range waiting {
		s.notef("  %s", line)
	}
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

func (s *session) printBrief(ctx context.Context, source *backlog.Source) error {
	if err := s.chooseGate(); err != nil {
		s.warn(fmt.Sprintf("a real run would be refused: %v", err))
	}
	selection, err := source.Next(nil)
	if selection == nil {
		return err
	}
	plan, err := s.planItem(selection)
	if err != nil {
		s.warn(fmt.Sprintf("a real run would be refused: %v", err))
	}
	item := selection.Item
	attempt := &engine.Attempt{Context: plan.Context, Item: item, Number: item.Failures + 1, Gate: s.start.GateCommand}
	if head, err := s.project.repo.Resolve(ctx, "HEAD"); err == nil && head != "" { // a new repo has none
		attempt.Gate = engine.WithBase(attempt.Gate, head)
	}
	if len(plan.Workers) > 0 {
		attempt.Agent = plan.Workers[0].Agent.Name()
	}
	assignment, err := source.Assign(attempt)
	if err != nil {
		return err
	}
	if s.asJSON {
		return s.printJSON(struct {
			ID    string `json:"id"`
			Title string `json:"title"`
			Brief string `json:"brief"`
		}{string(item.ID), item.Title, assignment.Prompt})
	}
	s.printf("%s", assignment.Prompt)
	return nil
}
