package cli

import (
	"context"

	"hench/internal/app/exit"
	"hench/internal/app/run"
	"hench/internal/core"
	"hench/internal/settings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// runFlags are the flags of `hench run` that are not settings.
type runFlags struct {
	run.BacklogRequest
	auto, yes, loop bool
	resolve, all    bool
	pr              bool
	pulls           run.PullOptions
}

// choosePulls has the run make pull requests if the flags or its backlog call for them.
func (f *runFlags) choosePulls(flags *pflag.FlagSet, tasks string) error {
	onIssues := core.LabelOf(tasks) != ""
	if f.pr || onIssues {
		f.Pulls = &f.pulls
		f.loop = f.loop || f.pulls.Watch || onIssues && f.Options.Task == ""
		return nil
	}
	for _, name := range []string{"base", "watch", "auto-merge", "trust"} {
		if flags.Changed(name) {
			return exit.Refusef("--%s is about pull requests\nGive --pr or --issues with it.", name)
		}
	}
	return nil
}

// BacklogRunner carries out a request for a backlog's run.
type BacklogRunner func(context.Context, *run.Setup, run.BacklogRequest) (run.Result, error)

// RunCommand returns the command run, which hands its request to runner.
func (a *App) RunCommand(runner BacklogRunner) *cobra.Command {
	var f runFlags
	cmd := &cobra.Command{
		Use:   "run [folder]",
		Short: "Work through the backlog, one tested commit per task",
		Long: "Each task goes to an agent in a slot, which is a checkout that hench keeps apart from yours. " +
			"The work lands on your branch only if it passes the gate, which is your test command. With no flags, the run takes one task.",
		Example: `  hench run --loop                   # until no task is ready
  hench run --auto --iterations 4    # the next four
  hench run --task 7c1e0a52          # this one
  hench run --issues                 # a pull request for each labelled issue
  hench run --dry-run                # print the next brief`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if f.Iterations < 1 {
				return exit.Refusef("--iterations must be 1 or more")
			}
			if err := f.choosePulls(cmd.Flags(), a.tasks); err != nil {
				return err
			}
			if (f.loop || f.Options.EpicByEpic) && !cmd.Flags().Changed("iterations") {
				f.Iterations = 0
			}
			if f.resolve {
				return a.printResolution(cmd, args, f)
			}
			if f.all {
				return exit.Refusef("--all is for --resolve\nTo work through all the tasks, give --loop.")
			}
			s, err := a.SetUpAt(cmd.Context(), args, cmd.Flags())
			if err != nil {
				return err
			}
			defer s.Close()
			asksForParallel := run.Parallel(s.Agents) && s.Settings.Origin("hench.parallel").Flag
			if asksForParallel && !cmd.Flags().Changed("iterations") && f.Options.Task == "" {
				// One task would leave the other slots idle.
				f.loop = true
				f.Iterations = 0
			}
			f.NoQuestions = f.auto || f.yes
			f.Unattended = f.NoQuestions || f.loop || f.Options.EpicByEpic
			result, err := runner(cmd.Context(), s, f.BacklogRequest)
			if err != nil {
				return err
			}
			return a.PrintResult(result, f.JSON)
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&f.auto, "auto", false, "take the next task without asking which, and ask nothing else")
	flags.BoolVar(&f.loop, "loop", false, "go on until no task is ready")
	flags.IntVar(&f.Iterations, "iterations", 1, "take up to this many tasks; it also limits --loop")
	flags.StringVar(&f.Options.Task, "task", "", "start with the task that has this `id`, even if it is stuck or declined")
	a.addBacklogFlags(cmd, flags)
	flags.BoolVar(&f.pr, "pr", false, "open a pull request for each task, after answering checks and comments on the open ones")
	flags.StringVar(&f.pulls.Base, "base", "", "the remote's `branch` that the pull requests target, if it is not the default branch")
	flags.BoolVar(&f.pulls.Watch, "watch", false, "keep waiting for new issues, failed checks and comments, until a cap or a stop ends the run")
	flags.BoolVar(&f.pulls.AutoMerge, "auto-merge", false, "have the forge merge a pull request once its own rules allow, if a new test shows the change or no code changed")
	flags.StringSliceVar(&f.pulls.Trust, "trust", nil, "`accounts` whose comments hench acts on, although they cannot write to the repo")
	flags.StringVar(&f.Options.Epic, "epic", "", "take only tasks of the epic with this id or `title`")
	flags.BoolVar(&f.Options.EpicByEpic, "epic-by-epic", false, "work through every epic, one at a time")
	flags.StringSliceVar(&f.Options.Tags, "tags", nil, "take only tasks with one of these `tags`")
	flags.BoolVar(&f.Options.ResetDeferred, "reset-deferred", false, "first make deferred, failing, stuck and declined tasks pending again")
	flags.StringVar(&f.ContextFile, "context-file", "", "add the text of this `file` to each brief")
	flags.BoolVar(&f.Options.DryRun, "dry-run", false, "print the next task's brief, and change nothing")
	flags.BoolVar(&f.resolve, "resolve", false, "print the next task, its settings and any reason to refuse the run as JSON, and change nothing")
	flags.BoolVar(&f.all, "all", false, "with --resolve, also print the settings that are not set, and a description of each flag")
	flags.BoolVarP(&f.yes, "yes", "y", false, "ask no questions; the same as --auto")
	flags.BoolVar(&f.JSON, "json", false, "print the summary as JSON")
	settings.AddFlags(flags, settings.Defaults())
	cmd.MarkFlagsMutuallyExclusive("epic", "epic-by-epic")
	return a.detachable(cmd)
}
