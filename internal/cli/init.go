package cli

import (
	"cmp"

	"hench/internal/app/exit"
	"hench/internal/app/project"
	"hench/internal/settings"
	"hench/internal/shell"

	"github.com/spf13/cobra"
)

func (a *App) initCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "init [folder]",
		Short: "Set a repo up for hench",
		Long: `  hench init

Make an empty backlog and a settings file, where they are missing. They go at
the repo's root, or in the folder that is named. Running it again changes nothing.
Where there is a task file such as TODO.md, that is the backlog.`,
		Args: cobra.MaximumNArgs(1),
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
			set := settings.Defaults()
			if err := p.LoadSettings(set, a.Warn); err != nil {
				return exit.Refuse(err)
			}
			report := initReport{Root: p.Layout.Root, Created: neverNull(created), TaskFiles: p.ObviousTaskFiles(), TestCommand: cmp.Or(set.GateTemplate, set.TestCommand, p.DetectGate(cmd.Context()))}
			if asJSON {
				return a.PrintJSON(report)
			}
			a.printInit(report, p.Layout)
			return nil
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print what was made as JSON")
	return cmd
}

type initReport struct {
	Root        string   `json:"root"`
	Created     []string `json:"created"`
	TaskFiles   []string `json:"taskFiles,omitempty"`
	TestCommand string   `json:"testCommand,omitempty"`
}

func (a *App) printInit(report initReport, layout settings.Layout) {
	for _, path := range report.Created {
		a.Printf("Made %s\n", path)
	}
	if len(report.Created) > 0 {
		a.Printf("in %s\n", report.Root)
	} else {
		a.Printf("%s is set up already.\n", report.Root)
	}
	if report.TestCommand != "" {
		a.Printf("\nDetected test command: %s\n", report.TestCommand)
	} else {
		a.Printf("\nNo test command was detected. Set \"fullTestCommand\" in %s, or pass --gate CMD to a run.\n", layout.Config())
	}
	switch files := report.TaskFiles; len(files) {
	case 0:
		a.Printf("\nNext:\n  hench task add \"what to do\"\n  hench run --loop\n")
	case 1:
		a.Printf("\nThe backlog is %s.\n\nNext:\n  hench task list\n  hench run --loop\n", files[0])
	default:
		a.Printf("\nThere are several task files: %s\n\nNext:\n  hench run --loop --tasks %s\n", joinWords(files), shell.Quote(files[0]))
	}
}
