package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"hench/internal/atomicfile"
	"hench/internal/gate"
	"hench/internal/settings"
	"hench/internal/shell"
)

func (a *app) initCommand() *cobra.Command {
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
			p, err := projectToInit(cmd.Context(), args)
			if err != nil {
				return err
			}
			created, err := p.setUp()
			if err != nil {
				return err
			}
			set := settings.Defaults()
			if err := p.loadSettings(set, a.warn); err != nil {
				return refuse(err)
			}
			report := initReport{Root: p.layout.Root, Created: neverNull(created), TaskFiles: p.obviousTaskFiles(), TestCommand: cmp.Or(set.GateTemplate, set.TestCommand, gate.Detect(p.layout.Root))}
			if asJSON {
				return a.printJSON(report)
			}
			a.printInit(report, p.layout)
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

// projectToInit makes a folder that is named a project of its own, even inside another.
func projectToInit(ctx context.Context, args []string) (*project, error) {
	p, err := needRepo(findProject(ctx, args))
	if err != nil || len(args) == 0 {
		return p, err
	}
	named := settings.LayoutAt(args[0])
	if _, err := os.Stat(named.Abs(named.Rex)); err == nil {
		return p, nil
	}
	if err := os.MkdirAll(named.Abs(named.Hench), 0o777); err != nil {
		return nil, err
	}
	return needRepo(findProject(ctx, args))
}

// setUp makes what is missing, and returns its paths from the project's root.
func (p *project) setUp() (created []string, err error) {
	if len(p.obviousTaskFiles()) > 0 {
		err = p.hideOwnFiles()
	} else if created, err = p.makeStore(); err == nil {
		p.tasks = p.layout.Rex
		_, err = p.openBacklog(writeBacklog)
	}
	if err != nil {
		return nil, err
	}

	config := p.layout.Abs(p.layout.Config())
	if _, err := os.Lstat(config); !errors.Is(err, fs.ErrNotExist) {
		return created, err
	}
	if err := os.MkdirAll(filepath.Dir(config), 0o777); err != nil {
		return nil, err
	}
	if err := atomicfile.Write(config, []byte("{\n  \"schema\": \"hench/v1\"\n}\n"), 0o644); err != nil {
		return nil, fmt.Errorf("write settings: %w", err)
	}
	return append(created, p.layout.Config()), nil
}

func (a *app) printInit(report initReport, layout settings.Layout) {
	for _, path := range report.Created {
		a.printf("Made %s\n", path)
	}
	if len(report.Created) > 0 {
		a.printf("in %s\n", report.Root)
	} else {
		a.printf("%s is set up already.\n", report.Root)
	}
	if report.TestCommand != "" {
		a.printf("\nDetected test command: %s\n", report.TestCommand)
	} else {
		a.printf("\nNo test command was detected. Set \"fullTestCommand\" in %s, or pass --gate CMD to a run.\n", layout.Config())
	}
	switch files := report.TaskFiles; len(files) {
	case 0:
		a.printf("\nNext:\n  hench task add \"what to do\"\n  hench run --loop\n")
	case 1:
		a.printf("\nThe backlog is %s.\n\nNext:\n  hench task list\n  hench run --loop\n", files[0])
	default:
		a.printf("\nThere are several task files: %s\n\nNext:\n  hench run --loop --tasks %s\n", joinWords(files), shell.Quote(files[0]))
	}
}
