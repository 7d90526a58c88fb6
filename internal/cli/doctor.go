package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"hench/internal/engine"
	"hench/internal/settings"
	"hench/internal/ui"
)

const (
	// doctorPatience bounds each check that starts a program. Signing that takes longer is waiting for someone.
	doctorPatience = 3 * time.Second
	// The free space below which a night is in doubt, and below which it would not get far.
	tightDisk, fullDisk = 1 << 30, 50 << 20
)

// finding is the result of one of the doctor's checks.
type finding struct {
	Check  string `json:"check"`
	Status string `json:"status"` // "ok", "warning" or "problem"
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitempty"`
}

// caution marks a fault that need not spoil a night.
type caution struct{ error }

func newFinding(check, detail string, err error) *finding {
	if err == nil {
		return &finding{Check: check, Status: "ok", Detail: detail}
	}
	f := &finding{Check: check, Status: "problem"}
	if _, ok := errors.AsType[caution](err); ok {
		f.Status = "warning"
	}
	f.Detail, f.Fix, _ = strings.Cut(err.Error(), "\n")
	return f
}

func (a *app) doctorCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "doctor [folder]",
		Short:   "Check what would spoil a night, and say how to fix it",
		Long:    "It calls no model, runs no tests and changes nothing. It takes a run's settings flags.",
		Example: "  hench doctor\n  hench doctor --gate 'make test'",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			findings := a.examine(cmd, args)
			problems := 0
			var rows []ui.Row
			for _, f := range findings {
				if f.Status == "problem" {
					problems++
				}
				rows = append(rows, ui.Line(f.Check, "%-8s %s", f.Status, strings.ReplaceAll(strings.TrimSpace(f.Detail+"\n"+f.Fix), "\n", "\n         ")))
			}
			if !asJSON {
				a.printf("%s", ui.Rows(rows))
			} else if err := a.printJSON(findings); err != nil {
				return err
			}
			if problems > 0 {
				return fmt.Errorf("%s to fix", ui.Plural(problems, "problem"))
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the findings as JSON")
	a.addTasksFlag(cmd.Flags())
	settings.AddFlags(cmd.Flags(), settings.Defaults())
	return cmd
}

func (a *app) examine(cmd *cobra.Command, args []string) []*finding {
	ctx := cmd.Context()
	p, err := needRepo(findProject(ctx, args))
	if err != nil {
		return []*finding{newFinding("git", "", err)}
	}
	a.chooseTasks(p)
	s, err := a.openSession(p, settings.Defaults(), cmd.Flags())
	if err != nil {
		return []*finding{newFinding("settings", "", err)}
	}
	p.repo.Timeout = doctorPatience
	defer s.closeAgents()

	var findings []*finding
	var all sync.WaitGroup
	check := func(name string, run func(context.Context) (string, error)) {
		found := new(finding)
		findings = append(findings, found)
		all.Go(func() {
			detail, err := run(ctx)
			*found = *newFinding(name, detail, err)
		})
	}
	check("git", s.examineCheckout)
	check("identity", func(ctx context.Context) (string, error) {
		return "git knows who commits", engine.CheckIdentity(ctx, p.repo)
	})
	check("signing", s.examineSigning)

	// As in a run, the first task's own settings bear on the gate and the agents.
	tasks, backlogErr := s.examineBacklog()
	gateErr := s.chooseGate()
	plan, _, planErr := s.firstPlan(ctx)
	check("agent", func(context.Context) (string, error) { return s.examineAgents(plan, planErr) })
	check("sandbox", func(context.Context) (string, error) { return s.examineSandbox(plan) })
	check("settings", func(ctx context.Context) (string, error) { return s.examineSettings(ctx, plan) })
	check("gate", func(context.Context) (string, error) { return s.examineGate(gateErr) })
	check("backlog", func(context.Context) (string, error) { return tasks, backlogErr })
	check("disk", s.examineDisk)
	all.Wait()
	return findings
}
