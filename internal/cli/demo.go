package cli

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"hench/internal/agent"
	"hench/internal/agent/scripted"
	"hench/internal/backlog"
	"hench/internal/core"
	"hench/internal/demo"
	"hench/internal/git"
	"hench/internal/report"
	"hench/internal/settings"
)

// demoPace gives a person time to read each thing that the scripted agent does.
const demoPace = 500 * time.Millisecond

func (a *app) demoCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "demo [folder]",
		Short: "Watch a run on a sample repo, with a scripted agent and no key",
		Long: `  hench demo

Make a small sample repo with four tasks, work through them, and report. The
agent follows a script and calls no model; the tests, the repair, the commits
and the question are real. The repo goes in a new temporary folder, or in the
one that is named, which must be empty or missing.`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			dir, err := demoFolder(args)
			if err != nil {
				return refuse(err)
			}
			p, err := makeSample(cmd.Context(), dir)
			if err != nil {
				return refusef("make the sample repo: %w", err)
			}
			a.notef("A sample repo with four tasks is in %s", p.layout.Root)
			a.notef("The agent is scripted: it calls no model and costs nothing. The rest is real.\n")
			if err := a.runSample(cmd.Context(), p, cmd.Flags()); exitCode(err) != exitOK {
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

// makeSample turns an empty folder into the sample repo, with its backlog committed.
func makeSample(ctx context.Context, dir string) (*project, error) {
	if err := git.IgnoreUserConfig(); err != nil {
		return nil, err
	}
	repo, err := git.InitScratch(ctx, dir, "hench demo", "demo@localhost")
	if err != nil {
		return nil, err
	}
	if err := demo.WriteSample(repo.Root); err != nil {
		return nil, err
	}
	p := &project{layout: settings.LayoutAt(repo.Root), repo: repo}
	p.tasks = p.layout.Rex
	b, err := p.openBacklog(createBacklog)
	if err != nil {
		return nil, err
	}
	var previous []core.ItemID
	for _, task := range demo.Tasks() {
		id, err := b.Add("", backlog.Task{Title: task.Title, Criteria: []string{task.Criterion}, BlockedBy: previous})
		if err != nil {
			return nil, err
		}
		previous = []core.ItemID{id}
	}
	return p, repo.CommitAll(ctx, "Start the sample project")
}

// runSample is `hench run --loop` with the scripted agent.
func (a *app) runSample(ctx context.Context, p *project, flags *pflag.FlagSet) error {
	s, err := a.newSession(p, settings.Defaults(), flags)
	if err != nil {
		return err
	}
	defer s.close()
	s.playScript(demo.Script)
	return s.runBacklog(ctx, runFlags{loop: true})
}

// playScript puts a scripted agent in place of the real ones.
func (s *session) playScript(script func(agent.Request) scripted.Turn) {
	player := scripted.Agent{Script: script}
	if isTerminal(s.stderr) {
		player.Pace = demoPace
	}
	s.scripted, s.settings.PreventSleep = player, false
}

func (a *app) printDemoEnd(ctx context.Context, p *project, flags *pflag.FlagSet) error {
	r, err := a.readReport(ctx, p, report.Scope{}, flags)
	if err != nil {
		return err
	}
	a.printf("\nThe morning after, `hench report` says:\n\n%s", r.Text())
	a.printf(`
To look closer, go to %s and run:
  hench report --open   # a page with the timeline, diffs and transcripts
  git log --patch       # one tested commit per task, and no trace of the mistake

To do the same in your own repo, with Claude Code installed and logged in:
  hench init
  hench task add "what to do"
  hench run --loop
`, p.layout.Root)
	return nil
}
