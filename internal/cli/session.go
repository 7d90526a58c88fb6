package cli

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"time"

	"github.com/google/uuid"
	"github.com/spf13/pflag"

	"hench/internal/core"
	"hench/internal/engine"
	"hench/internal/gate"
	"hench/internal/goal"
	"hench/internal/journal"
	"hench/internal/settings"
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

	early     []journal.Event // from before the journal was open, and shown then
	opening   []journal.Event // to follow the run's start
	prepared  bool
	firstStep int // the steps that a goal had taken before this run

	worktree     *worktree
	keepWorktree func() bool // says that a worktree with no commit has work waiting; may be nil
}

// openSession is newSession, with the user's own settings under the project's.
func (a *app) openSession(p *project, s *settings.Settings, flags *pflag.FlagSet) (*session, error) {
	if err := a.loadUserSettings(s, flags); err != nil {
		return nil, err
	}
	return a.newSession(p, s, flags)
}

// newSession lays the project's settings and the flags over s. The session holds nothing yet.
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
	workers, err := a.workers(s)
	if err != nil {
		return nil, refuse(err)
	}
	id := uuid.NewString()
	return &session{
		app: a, project: p, settings: s,
		start: journal.Start{FormatVersion: journal.FormatVersion, RunID: id, Program: string(a.names)},
		state: core.State{Policy: core.Policy{
			MaxAttempts: s.MaxAttempts, MaxCalls: s.MaxIterations, MaxTokens: s.MaxTokens,
			Backoff: s.Backoff, MaxBackoff: s.MaxBackoff, WaitBudget: s.WaitBudget,
			Standby: s.FallbackModel != "", KeepFailed: !s.Rollback, Push: s.Push,
		}},
		run: engine.Run{
			ID: id, Dir: p.layout.Root, Agents: workers, Clock: a.clock,
			Origin: engine.Origin{Dir: p.layout.Root, Journal: filepath.Join(p.stateDir(), "journals", id+".jsonl")},
			Limits: engine.Limits{Attempt: s.AttemptTimeout, Idle: s.IdleTimeout, Gate: s.GateTimeout, Run: *cmp.Or(s.MaxTime, new(time.Duration))},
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
	surviveHangups()
	if s.run.Lease, err = engine.Acquire(s.project.repo); err != nil {
		return refuse(err)
	}
	if s.run.Records = s.project.records(); s.names != goal.Hench {
		s.run.Records.LinkDir = ""
	}
	return refuse(s.project.recover(ctx, s.run.Lease, func(text string) { s.note(journal.Notice, text) }))
}

// release gives up the checkout.
func (s *session) release() {
	if s.run.Lease != nil {
		if err := s.run.Lease.Close(); err != nil {
			s.warn(err.Error())
		}
		s.run.Lease = nil
	}
}

func (s *session) close() {
	s.release()
	s.leaveWorktree(context.Background())
}

// ownFolder is the program's folder in a project.
func (a *app) ownFolder(p *project) string {
	if a.names == goal.Hench {
		return p.layout.Hench // which n-dx may have moved
	}
	return a.names.Folder()
}

// openWorkspace scans the checkout, in which the source keeps files at the given paths,
// and refuses a run that could not work there.
func (s *session) openWorkspace(ctx context.Context, sourcePaths []string) (err error) {
	p := s.project
	if err := p.hideOwnFiles(p.layout.Hench + "/"); err != nil {
		return refuse(err)
	}
	if s.run.Workspace, err = workspace.Open(ctx, p.repo, s.workspaceOptions(sourcePaths)); err != nil {
		return refuse(err)
	}
	if err := s.run.Workspace.RequireClean(); err != nil {
		return refuse(err)
	}
	return s.prepare(ctx)
}

func (s *session) workspaceOptions(sourcePaths []string) workspace.Options {
	p := s.project
	opts := workspace.Options{Source: sourcePaths, Own: []string{p.prefix + p.layout.Hench, p.prefix + s.ownFolder(p) + "/runs"}}
	for _, name := range p.layout.Files() {
		opts.Settings = append(opts.Settings, p.prefix+name)
	}
	return opts
}

func (s *session) prepare(ctx context.Context) error {
	if s.prepared {
		return nil
	}
	s.prepared = true
	return refuse(s.run.Prepare(ctx, s.project.repo))
}

var errDetached = errors.New("HEAD is detached, so commits would be on no branch\nCheck one out, or make one: git switch -c NAME")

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
