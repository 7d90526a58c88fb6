package cli

import (
	"context"
	"slices"
	"strings"

	"hench/internal/app/exit"
	"hench/internal/app/project"
	"hench/internal/app/resolve"
	"hench/internal/app/run"
	"hench/internal/core"
	"hench/internal/settings"
	"hench/internal/shell"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// runFlags are the flags of `hench run` that are not settings.
type runFlags struct {
	run.BacklogRequest
	auto, yes, loop bool
	resolve         bool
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

// RunCommand is `run`, for a program that works through a backlog with runner.
func (a *App) RunCommand(runner BacklogRunner) *cobra.Command {
	var f runFlags
	cmd := &cobra.Command{
		Use:   "run [folder]",
		Short: "Work through the backlog, one tested commit per task",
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
				return a.printResolution(cmd.Context(), cmd.Flags(), args, f.BacklogRequest)
			}
			s, err := a.SetUpAt(cmd.Context(), args, cmd.Flags())
			if err != nil {
				return err
			}
			defer s.Close()
			if run.Parallel(s.Agents) && s.Settings.Origin("hench.parallel").Flag && !cmd.Flags().Changed("iterations") && f.Options.Task == "" {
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
	flags.BoolVar(&f.auto, "auto", false, "take the next task, and ask nothing")
	flags.BoolVar(&f.loop, "loop", false, "go on until no task is ready")
	flags.IntVar(&f.Iterations, "iterations", 1, "take up to this many tasks")
	flags.StringVar(&f.Options.Task, "task", "", "start with the task that has this `id`, even if it is stuck or declined")
	a.addBacklogFlags(cmd, flags)
	flags.BoolVar(&f.pr, "pr", false, "deliver each task as a pull request, after tending those that are open; --issues implies it")
	flags.StringVar(&f.pulls.Base, "base", "", "the remote's `branch` that pull requests are for, if not its default")
	flags.BoolVar(&f.pulls.Watch, "watch", false, "go on with new tasks, checks and comments until a cap or a stop")
	flags.BoolVar(&f.pulls.AutoMerge, "auto-merge", false, "ask the forge to merge, under its rules, work whose evidence is new-test or no-code")
	flags.StringSliceVar(&f.pulls.Trust, "trust", nil, "`accounts` whose comments count though they cannot write to the repo")
	flags.StringVar(&f.Options.Epic, "epic", "", "take only tasks of the epic with this id or `title`")
	flags.BoolVar(&f.Options.EpicByEpic, "epic-by-epic", false, "work through every epic, one at a time")
	flags.StringSliceVar(&f.Options.Tags, "tags", nil, "take only tasks with one of these `tags`")
	flags.BoolVar(&f.Options.ResetDeferred, "reset-deferred", false, "first make deferred, failing, stuck and declined tasks pending again")
	flags.StringVar(&f.ContextFile, "context-file", "", "add the text of this `file` to each brief")
	flags.BoolVar(&f.Options.DryRun, "dry-run", false, "print the next task's brief, and change nothing")
	flags.BoolVar(&f.resolve, "resolve", false, "print the settings that the run would use as JSON, and change nothing")
	flags.BoolVarP(&f.yes, "yes", "y", false, "ask nothing")
	flags.BoolVar(&f.JSON, "json", false, "print the summary as JSON")
	settings.AddFlags(flags, settings.Defaults())
	cmd.MarkFlagsMutuallyExclusive("epic", "epic-by-epic")
	return a.detachable(cmd)
}

// printResolution says what a run with these flags would do, and changes nothing. Only the command line can make it fail.
func (a *App) printResolution(ctx context.Context, flags *pflag.FlagSet, args []string, req run.BacklogRequest) error {
	flagsAlone := settings.Defaults()
	if err := flagsAlone.ApplyFlags(flags); err != nil {
		return exit.Refuse(err)
	}
	p, err := project.Find(ctx, folderIn(args))
	if err != nil {
		return err
	}
	p.ChooseTasks(a.tasks)
	return a.PrintJSON(resolve.Resolve(ctx, resolve.Request{
		Project: p, Run: req, Command: commandLine(flags, args, a.tasks), FlagsAlone: flagsAlone,
		SetUp: func() (*run.Setup, error) { return a.setUpForTasks(p, flags) },
	}))
}

// commandLine is the run that the flags ask for, for a shell. It holds nothing that a task has saved.
func commandLine(flags *pflag.FlagSet, args []string, tasks string) string {
	words := []string{"hench", "run"}
	flags.Visit(func(f *pflag.Flag) {
		value := f.Value.String()
		if _, isList := f.Value.(pflag.SliceValue); isList {
			value = value[1 : len(value)-1] // it is CSV in brackets
		}
		switch {
		case f.Name == "resolve" || f.Name == "json":
		case f.Name == "issues" || f.Name == "label": // they keep no value of their own
			if named := shell.Join(core.BacklogFlags(tasks)...); named != "" && !slices.Contains(words, named) {
				words = append(words, named)
			}
		case f.Name == "task":
			words = slices.Insert(words, 2, "--task="+shell.Quote(value))
		case value == f.NoOptDefVal && value != "":
			words = append(words, "--"+f.Name)
		default:
			words = append(words, "--"+f.Name+"="+shell.Quote(value))
		}
	})
	for _, folder := range args {
		if strings.HasPrefix(folder, "-") {
			folder = "./" + folder
		}
		words = append(words, shell.Quote(folder))
	}
	return strings.Join(words, " ")
}
