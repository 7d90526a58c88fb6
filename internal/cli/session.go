package cli

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/google/uuid"
	"github.com/spf13/pflag"

	"hench/internal/agent"
	"hench/internal/core"
	"hench/internal/engine"
	"hench/internal/goal"
	"hench/internal/journal"
	"hench/internal/proc"
	"hench/internal/settings"
)

// session is a run being set up. The command fills in what is particular to its source of work.
type session struct {
	*app
	project    *project
	settings   *settings.Settings
	run        engine.Run
	state      core.State
	start      journal.Start
	isGoal     bool
	attended   bool   // someone is there to ask about a failed gate
	firstBlock []byte // the saved settings of the first task
	agents     map[string]agent.Agent
	checked    map[string]error // by agent, why it will not start
	scripted   agent.Agent      // takes the place of every other
	commands   []string
	asJSON     bool

	began     time.Time       // of a run that did so in another process
	early     []journal.Event // from before the journal was open, and shown then
	opening   []journal.Event // to follow the run's start
	prepared  bool
	firstStep int // the steps that a goal had taken before this run

	worktree     *worktree
	keepWorktree func() bool // says that a worktree with no commit has work waiting; may be nil
}

// sessionAt opens a session on the project that rest names, with the backlog that --tasks does.
func (a *app) sessionAt(ctx context.Context, rest []string, flags *pflag.FlagSet) (*session, error) {
	p, err := needRepo(findProject(ctx, rest))
	if err != nil {
		return nil, err
	}
	a.chooseTasks(p)
	return a.openSession(p, settings.Defaults(), flags)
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
	if err := errors.Join(p.loadSettings(s, a.warn), s.ApplyFlags(flags)); err != nil {
		return nil, refuse(err)
	}
	return a.sessionOf(p, s), nil
}

func (a *app) sessionOf(p *project, s *settings.Settings) *session {
	p.repo.Timeout = s.GitTimeout
	id := uuid.NewString()
	session := &session{
		app: a, project: p, settings: s, agents: map[string]agent.Agent{}, checked: map[string]error{},
		start: journal.Start{FormatVersion: journal.FormatVersion, RunID: id, Program: string(a.names)},
		state: core.State{Policy: core.Policy{
			MaxAttempts: s.MaxAttempts, ReviewRounds: s.Review.Rounds, MaxCalls: s.MaxIterations, MaxTokens: s.MaxTokens,
			Backoff: s.Backoff, MaxBackoff: s.MaxBackoff, WaitBudget: s.WaitBudget,
			FallbackModel: s.FallbackModel != "", KeepFailed: !s.Rollback, Push: s.Push,
			MaxCost: s.MaxCost, Reserve: *cmp.Or(s.Reserve, new(float64)),
		}},
		run: engine.Run{
			ID: id, Dir: p.layout.Root, Clock: a.clock, Price: s.Cost, Secrets: secretsIn(s),
			GateRules: engine.GateRules{Rerun: s.RerunCommand, Protect: s.Protect},
			Origin:    engine.Origin{Dir: p.layout.Root, Journal: p.journalPath(id)},
			Limits:    engine.Limits{Attempt: s.AttemptTimeout, Idle: s.IdleTimeout, Gate: s.GateTimeout, Run: *cmp.Or(s.MaxTime, new(time.Duration))},
		},
	}
	if s.Until != nil {
		session.run.Limits.Until = s.Until.After(a.clock.Now())
	}
	session.run.Plan = session.planItem
	return session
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
	proc.AllowForWaits()
	if s.run.Lease, err = engine.Acquire(s.project.repo, s.writable()); err != nil {
		return refuse(err)
	}
	s.run.Records = s.project.records()
	if s.names != goal.Hench {
		s.run.Records.LinkDir = ""
	}
	return refuse(s.project.recover(ctx, s.run.Lease, func(text string) { s.note(journal.Notice, text) }))
}

// release gives up the checkout.
func (s *session) release() {
	s.closeAgents()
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
