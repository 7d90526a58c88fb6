package cli

import (
	"context"
	"fmt"
	"os"

	"hench/internal/app/agents"
	"hench/internal/app/exit"
	"hench/internal/app/project"
	"hench/internal/app/run"
	"hench/internal/app/sample"
	"hench/internal/demo"
	"hench/internal/report"
	"hench/internal/settings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func (a *App) demoCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "demo [folder]",
		Short: "Watch a run on a sample repo, with a scripted agent and no key",
		Long: "This makes a small repo with four tasks, works through them, and prints the report. The agent follows a script and calls no model. " +
			"It makes one mistake, which the gate catches, and it weakens one test, which the old tests reveal. " +
			"The tests, the evidence and the commits are real. " +
			"The repo goes in a new temporary folder, or in the folder that you name, which must be empty or missing.",
		Example: `  hench demo`,
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			dir, err := demoFolder(args)
			if err != nil {
				return exit.Refuse(err)
			}
			p, err := sample.Make(cmd.Context(), dir)
			if err != nil {
				return exit.Refusef("make the sample repo: %w", err)
			}
			a.Notef("A sample repo with four tasks is in %s", p.Layout.Root)
			a.Notef("The agent is scripted: it calls no model and costs nothing. The rest is real.\n")
			if err := a.runSample(cmd.Context(), p, cmd.Flags()); exit.Code(err) != exit.OK {
				return err
			}
			return a.printDemoEnd(cmd.Context(), p, cmd.Flags())
		},
	}
}

// demoFolder returns an empty folder: the one in args, or else a temporary one.
func demoFolder(args []string) (string, error) {
	if len(args) == 0 {
		return os.MkdirTemp("", "hench-demo-")
	}
	const advice = "Name a new folder, or none for a temporary one."
	dir := args[0]
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return "", fmt.Errorf("%w\n%s", err, advice)
	}
	entries, err := os.ReadDir(dir)
	if len(entries) > 0 {
		return "", fmt.Errorf("%q is not empty\n%s", dir, advice)
	}
	return dir, err
}

func (a *App) printDemoEnd(ctx context.Context, p *project.Project, flags *pflag.FlagSet) error {
	p.ChooseTasks("") // the report's commands need no --tasks
	r, err := a.reporter(p, flags).Read(ctx, report.Scope{})
	if err != nil {
		return err
	}
	a.Printf("\nThe morning after, `hench report` says:\n\n%s", r.Text())
	a.Printf(`
To look closer, go to %s and run:
  hench report --open   # a page with the timeline, diffs and transcripts
  git log --patch       # one commit per task with its evidence, and no trace of the cheat

To do the same in your own repo, with Claude Code installed and logged in:
  hench init
  hench task add "what to do"
  hench run --loop
`, p.Layout.Root)
	return nil
}

// runSample is `hench run --loop` with the scripted agent.
func (a *App) runSample(ctx context.Context, p *project.Project, flags *pflag.FlagSet) error {
	s, err := a.setUp(p, settings.Defaults(), flags, agents.Tasks)
	if err != nil {
		return err
	}
	defer s.Close()
	if err := sample.Play(s, demo.Script); err != nil {
		return exit.Refuse(err)
	}
	result, err := run.Backlog(ctx, s, run.BacklogRequest{Unattended: true, NoQuestions: true})
	if err != nil {
		return err
	}
	return a.PrintResult(result, false)
}
