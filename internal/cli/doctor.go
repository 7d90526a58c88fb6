package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"hench/internal/backlog"
	"hench/internal/engine"
	"hench/internal/gate"
	"hench/internal/proc"
	"hench/internal/settings"
	"hench/internal/ui"
	"hench/internal/workspace"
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

func newFinding(check, detail string, err error) finding {
	if err == nil {
		return finding{Check: check, Status: "ok", Detail: detail}
	}
	f := finding{Check: check, Status: "problem"}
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

func (a *app) examine(cmd *cobra.Command, args []string) []finding {
	ctx := cmd.Context()
	p, err := needRepo(findProject(ctx, args))
	if err != nil {
		return []finding{newFinding("git", "", err)}
	}
	a.chooseTasks(p)
	s, err := a.openSession(p, settings.Defaults(), cmd.Flags())
	if err != nil {
		return []finding{newFinding("settings", "", err)}
	}
	p.repo.Timeout = doctorPatience
	gateErr := s.chooseGate()

	checks := []struct {
		name string
		run  func(context.Context) (string, error)
	}{
		{"git", s.examineCheckout},
		{"identity", func(ctx context.Context) (string, error) {
			return "git knows who commits", engine.CheckIdentity(ctx, p.repo)
		}},
		{"signing", s.examineSigning},
		{"agent", s.examineAgents},
		{"gate", func(context.Context) (string, error) { return s.examineGate(gateErr) }},
		{"backlog", s.examineBacklog},
		{"disk", s.examineDisk},
	}
	findings := make([]finding, len(checks))
	var all sync.WaitGroup
	for i, check := range checks {
		all.Go(func() {
			detail, err := check.run(ctx)
			findings[i] = newFinding(check.name, detail, err)
		})
	}
	all.Wait()
	return findings
}

func (s *session) examineCheckout(ctx context.Context) (string, error) {
	repo := *s.project.repo
	repo.Timeout = s.settings.GitTimeout
	switch {
	case engine.Busy(&repo):
		return "", caution{errors.New("another hench is running in this checkout\nWait for it to end, or use --worktree.")}
	case engine.Crashed(&repo):
		return "", caution{errors.New("the last run here did not finish\nThe next one puts that right, as does `hench status`.")}
	}
	w, err := workspace.Open(ctx, &repo, s.workspaceOptions(s.project.backlogPaths()))
	if err != nil {
		return "", err
	}
	if w.Branch() == "" {
		return "", errDetached
	}
	return fmt.Sprintf("on %s, with nothing of yours uncommitted", w.Branch()), w.RequireClean()
}

func (s *session) examineSigning(ctx context.Context) (string, error) {
	config, err := s.project.repo.Config(ctx)
	if err != nil || !config.Sign {
		return "commits are not signed", err
	}
	return "git can sign with no one there", engine.CheckSigning(ctx, s.project.repo)
}

func (s *session) examineAgents(ctx context.Context) (string, error) {
	plan, _, err := s.plan(nil)
	if err != nil {
		return "", err
	}
	first := plan.Workers[0]
	return first.Agent.Name() + " starts; whether it is logged in shows at the first call\n" + s.confinement(first.Access), checkAgents(ctx, plan)
}

func (s *session) examineGate(err error) (string, error) {
	if err != nil {
		return "", err
	}
	command := s.start.GateCommand
	if command == "" {
		return "", caution{errors.New("there is no gate, so work will land untested\nName one with --gate CMD.")}
	}
	if missing := gate.MissingProgram(command, s.run.Dir); missing != "" {
		return "", fmt.Errorf("the gate %q cannot start: %s was not found\nInstall it, or name another gate with --gate CMD.", command, missing)
	}
	return command, nil
}

func (s *session) examineBacklog(context.Context) (string, error) {
	b, err := s.project.openBacklog(readBacklog)
	if errors.Is(err, errNoBacklog) {
		return "", caution{err} // a goal needs none
	}
	if err != nil {
		return "", err
	}
	b.MaxAttempts = s.settings.MaxAttempts
	view, err := b.View()
	if err != nil {
		return "", err
	}
	if problems := view.Problems(); len(problems) > 0 {
		return "", fmt.Errorf("%s\n`hench task list` names all %s.", problems[0], ui.Plural(len(problems), "fault"))
	}
	ready := len(view.Ready(backlog.Filter{}))
	if ready == 0 {
		return "", caution{errors.New(strings.Join(append([]string{"no task is ready", "Add one with `hench task add`."}, view.Waiting(backlog.Filter{})...), "\n"))}
	}
	if file := view.File(); file != nil {
		return fmt.Sprintf("%s ready in %s (%s)", ui.Plural(ready, "task"), file.Name, file.Format), nil
	}
	return ui.Plural(ready, "task") + " ready", nil
}

func (s *session) examineDisk(context.Context) (string, error) {
	free, err := proc.FreeSpace(s.project.repo.Root)
	if err != nil {
		return "", caution{err}
	}
	tight := fmt.Errorf("only %d MB free\nMake room: builds, transcripts and commits all need some.", free>>20)
	switch {
	case free < fullDisk:
		return "", tight
	case free < tightDisk:
		return "", caution{tight}
	default:
		return fmt.Sprintf("%d GB free", free>>30), nil
	}
}
