package cli

import (
	"fmt"
	"strings"

	"hench/internal/app/doctor"
	"hench/internal/app/project"
	"hench/internal/core"
	"hench/internal/settings"
	"hench/internal/ui"

	"github.com/spf13/cobra"
)

func (a *App) doctorCommand() *cobra.Command {
	var asJSON, pr bool
	cmd := &cobra.Command{
		Use:   "doctor [folder]",
		Short: "Check what would spoil a night, and say how to fix it",
		Long: "Give it the flags with which you will choose the run's agent, gate, backlog and caps. It calls no model. " +
			"It sets up a slot and runs your tests there once, so it takes as long as they do.",
		Example: "  hench doctor\n  hench doctor --gate 'make test'\n  hench doctor --issues",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			findings := a.examine(cmd, args, pr)
			problems := 0
			var rows []ui.Row
			for _, f := range findings {
				if f.Status == doctor.Problem {
					problems++
				}
				rows = append(rows, ui.Line(f.Check, "%-8s %s", f.Status, strings.ReplaceAll(strings.TrimSpace(f.Detail+"\n"+f.Fix), "\n", "\n         ")))
			}
			if !asJSON {
				a.Printf("%s", ui.Rows(rows))
			} else if err := a.PrintJSON(findings); err != nil {
				return err
			}
			if problems > 0 {
				return fmt.Errorf("%s to fix", ui.Plural(problems, "problem"))
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the findings as JSON")
	cmd.Flags().BoolVar(&pr, "pr", false, "check for a run that makes pull requests; --issues implies it")
	a.addBacklogFlags(cmd, cmd.Flags())
	settings.AddFlags(cmd.Flags(), settings.Defaults())
	// Doctor accepts these so that a run's flags can be pasted. None of its checks is about them.
	HideFlags(cmd, "allow-known-failures", "require-new-test", "max-iterations", "token-budget", "max-time", "until", "prevent-sleep",
		"gate-jobs", "gate-each", "max-rate-limit-wait", "idle-timeout", "attempt-timeout")
	return cmd
}

func (a *App) examine(cmd *cobra.Command, args []string, pr bool) []*doctor.Finding {
	p, err := project.FindInRepo(cmd.Context(), folderIn(args))
	if err != nil {
		return []*doctor.Finding{doctor.Failed("git", err)}
	}
	p.ChooseTasks(a.tasks)
	s, err := a.setUpForTasks(p, cmd.Flags())
	if err != nil {
		return []*doctor.Finding{doctor.Failed("settings", err)}
	}
	defer s.Close()
	d := doctor.Doctor{Setup: s, Pulls: pr || core.LabelOf(p.Tasks) != ""}
	return d.Examine(cmd.Context())
}
