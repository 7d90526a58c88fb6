package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/google/uuid"
	"github.com/spf13/pflag"

	"hench/internal/agent"
	"hench/internal/agent/claude"
	"hench/internal/backlog"
	"hench/internal/core"
	"hench/internal/engine"
	"hench/internal/gate"
	"hench/internal/journal"
	"hench/internal/settings"
	"hench/internal/ui"
	"hench/internal/workspace"
)

// session is a run being set up. The command fills in what is particular to its source of work.
type session struct {
	*app
	project  *project
	settings *settings.Settings
	run      engine.Run
	state    core.State
	start    journal.Start
	asJSON   bool

	early []journal.Event // from before the journal was open
}

// newSession resolves the settings. The session holds nothing yet.
func (a *app) newSession(p *project, s *settings.Settings, flags *pflag.FlagSet) (*session, error) {
	if err := errors.Join(s.Load(p.layout, a.warn), s.ApplyFlags(flags)); err != nil {
		return nil, refuse(err)
	}
	if flags.Changed("gate") {
		if flags.Changed("skip-test-gate") && s.SkipGate {
			return nil, refusef("--gate and --skip-test-gate contradict each other; give one of them")
		}
		s.SkipGate = false
	}
	p.repo.Timeout = s.GitTimeout
	id := uuid.NewString()
	return &session{
		app: a, project: p, settings: s,
		start: journal.Start{FormatVersion: journal.FormatVersion, RunID: id, Program: "hench"},
		state: core.State{Policy: core.Policy{
			MaxAttempts: s.MaxAttempts, Backoff: s.Backoff, MaxBackoff: s.MaxBackoff, WaitBudget: s.WaitBudget, KeepFailed: !s.Rollback,
		}},
		run: engine.Run{
			ID: id, Dir: p.layout.Root, Model: s.Model, Clock: a.clock,
			Agent:  claude.New(agent.Options{Path: s.ClaudePath, Now: a.clock.Now}),
			Origin: engine.Origin{Dir: p.layout.Root, Journal: filepath.Join(p.stateDir(), "journals", id+".jsonl")},
			Limits: engine.Limits{Attempt: s.AttemptTimeout, Idle: s.IdleTimeout, Gate: s.GateTimeout},
		},
	}, nil
}

// note tells the user something: through the journal once that is open, and at once before then.
func (s *session) note(kind journal.Kind, text string) {
	event := journal.Event{Kind: kind, Text: text}
	if s.run.Journal != nil {
		s.run.Journal.Add(event)
		return
	}
	s.early = append(s.early, event)
	if kind == journal.Warning {
		s.warn(text)
	} else {
		s.notef("%s", text)
	}
}

func (s *session) warning(text string) { s.note(journal.Warning, text) }

// acquire takes the checkout, and puts right what a crash has left there. The caller closes the session.
func (s *session) acquire(ctx context.Context) (err error) {
	if s.run.Lease, err = engine.Acquire(s.project.repo); err != nil {
		return refuse(err)
	}
	s.run.Records = s.project.records()
	recovery, err := s.run.Lease.Recover(ctx, s.run.Records, func(origin engine.Origin) (engine.Source, error) {
		return s.reopenSource(ctx, origin)
	})
	if recovery == nil {
		return refuse(err)
	}
	s.note(journal.Notice, "The last run here did not finish; hench has put things right.")
	for _, shelf := range recovery.Shelves {
		s.note(journal.Notice, fmt.Sprintf("Its partial work is shelved as %s: %s", shelf.ID, ui.Clip(shelf.Title, 72)))
	}
	return refuse(err)
}

func (s *session) close() {
	if s.run.Lease != nil {
		if err := s.run.Lease.Close(); err != nil {
			s.warn(err.Error())
		}
		s.run.Lease = nil
	}
}

// reopenSource opens the source of a run that crashed.
func (s *session) reopenSource(ctx context.Context, origin engine.Origin) (engine.Source, error) {
	p, err := openRepoProject(ctx, []string{origin.Dir})
	if err != nil {
		return nil, err
	}
	b, err := p.openBacklog(writeBacklog)
	if err != nil {
		return nil, err
	}
	return backlog.NewSource(b, backlog.Options{Prefix: p.prefix})
}

// openWorkspace scans the checkout, in which the source keeps files at the given paths.
func (s *session) openWorkspace(ctx context.Context, sourcePaths []string) (err error) {
	p := s.project
	if err := p.hideOwnFiles(p.layout.Hench + "/"); err != nil {
		return refuse(err)
	}
	opts := workspace.Options{Source: sourcePaths, Own: []string{p.prefix + p.layout.Hench}}
	for _, name := range p.layout.Files() {
		opts.Settings = append(opts.Settings, p.prefix+name)
	}
	s.run.Workspace, err = workspace.Open(ctx, p.repo, opts)
	return refuse(err)
}

// chooseGate fixes the gate for the run.
func (s *session) chooseGate() error {
	command, auto := s.settings.Gate, false
	if command == "auto" {
		command, auto = "", true
	}
	if command == "" {
		command = s.settings.TestCommand
	}
	if command == "auto" {
		command, auto = "", true
	}

	switch {
	case s.settings.SkipGate:
		s.state.Gate = core.Gate{Mode: core.GateOff}
	case auto:
		s.state.Gate = core.Gate{Mode: core.GateAuto, Command: command}
	default:
		if command == "" {
			command = gate.Detect(s.run.Dir)
		}
		if command == "" {
			return refusef("found no test command in %s, and work lands only when tests pass. Choose one of:\n"+
				"  --gate CMD        name the command (or set hench.fullTestCommand)\n"+
				"  --gate auto       for a new project: land work as untested until its first tests pass\n"+
				"  --skip-test-gate  land all work untested", s.run.Dir)
		}
		s.state.Gate = core.Gate{Mode: core.GateBinding, Command: command}
	}
	s.start.GateCommand = engine.GateCommand(s.state.Gate, s.run.Dir)
	return nil
}

// records is the store of the repo's attempts. It needs a repo.
func (p *project) records() journal.Records {
	records := journal.RecordsIn(p.stateDir())
	records.LinkDir = p.layout.Abs(p.layout.Runs())
	return records
}
