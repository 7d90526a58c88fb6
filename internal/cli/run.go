package cli

import (
	"context"

	"github.com/spf13/cobra"

	"hench/internal/backlog"
	"hench/internal/settings"
)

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
			s, err := a.sessionAt(cmd.Context(), args, cmd.Flags())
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
