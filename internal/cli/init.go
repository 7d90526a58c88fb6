package cli

import (
	"cmp"
	"strings"

	"hench/internal/app/doctor"
	"hench/internal/app/project"
	"hench/internal/ui"

	"github.com/spf13/cobra"
)

func (a *App) initCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "init [folder]",
		Short: "Set a repo up for hench",
		Long: "This makes the settings file .hench/config.json and an empty backlog, where they are missing. " +
			"If the repo has a task file such as TODO.md, that file is the backlog. " +
			"It then says which gate, backlog, agent and forge it found, and what to run next.",
		Example: `  hench init`,
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			find := project.FindInRepo
			if len(args) > 0 {
				find = project.Establish
			}
			p, err := find(cmd.Context(), folderIn(args))
			if err != nil {
				return err
			}
			created, err := p.SetUp()
			if err != nil {
				return err
			}
			s, err := a.setUpForTasks(p, cmd.Flags())
			if err != nil {
				return err
			}
			defer s.Close()
			report := initReport{
				Root: p.Layout.Root, Created: neverNull(created), TaskFiles: p.ObviousTaskFiles(),
				TestCommand: cmp.Or(s.Settings.GateTemplate, s.Settings.TestCommand, p.DetectGate(cmd.Context())),
				Found:       (&doctor.Doctor{Setup: s}).Overview(cmd.Context()),
			}
			if asJSON {
				return a.PrintJSON(report)
			}
			a.printInit(report)
			return nil
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print what was made and found as JSON")
	return cmd
}

type initReport struct {
	Root        string          `json:"root"`
	Created     []string        `json:"created"`
	TaskFiles   []string        `json:"taskFiles,omitempty"`
	TestCommand string          `json:"testCommand,omitempty"`
	Found       doctor.Overview `json:"found"`
}

func (a *App) printInit(report initReport) {
	for _, path := range report.Created {
		a.Printf("Made %s\n", path)
	}
	if len(report.Created) > 0 {
		a.Printf("in %s\nCommit these if you want to share them.\n", report.Root)
	} else {
		a.Printf("%s is set up already.\n", report.Root)
	}
	found := report.Found
	a.Printf("\n%s", ui.Rows([]ui.Row{
		ui.Line("gate", "%s", found.Gate), ui.Line("backlog", "%s", found.Backlog), ui.Line("agent", "%s", found.Agent), ui.Line("forge", "%s", found.Forge),
	}))
	a.Printf("\nNext:\n  %s\n", strings.Join(found.Next, "\n  "))
}
