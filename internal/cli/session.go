package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/google/uuid"
	"github.com/spf13/pflag"

	"hench/internal/agent"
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
	project    *project
	settings   *settings.Settings
	run        engine.Run
	state      core.State
	start      journal.Start
	isGoal     bool
	attended   bool   // someone is there to ask about a failed gate
	firstBlock []byte // the saved settings of the first task
	agents     map[string]agent.Agent
	scripted   agent.Agent // takes the place of every other
	commands   []string
	asJSON     bool

	began     time.Time       // of a run that did so in another process
	early     []journal.Event // from before the journal was open, and shown then
	opening   []journal.Event // to follow the run's start
	prepared  bool
	payerDue  bool // the first call is about to name the account that pays
	firstStep int  // the steps that a goal had taken before this run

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
	if err := errors.Join(p.loadSettings(s, a.warn), s.ApplyFlags(flags)); err != nil {
		return nil, refuse(err)
	}
	return a.sessionOf(p, s), nil
}

func (a *app) sessionOf(p *project, s *settings.Settings) *session {
	p.repo.Timeout = s.GitTimeout
	id := uuid.NewString()
	session := &session{
		app: a, project: p, settings: s, agents: map[string]agent.Agent{},
		start: journal.Start{FormatVersion: journal.FormatVersion, RunID: id, Program: string(a.names)},
		state: core.State{Policy: core.Policy{
			MaxAttempts: s.MaxAttempts, ReviewRounds: s.Review.Rounds, MaxCalls: s.MaxIterations, MaxTokens: s.MaxTokens,
			Backoff: s.Backoff, MaxBackoff: s.MaxBackoff, WaitBudget: s.WaitBudget,
			Standby: s.FallbackModel != "", KeepFailed: !s.Rollback, Push: s.Push,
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
	if s.run.Lease, err = engine.Acquire(s.project.repo, s.writable()); err != nil {
		return refuse(err)
	}
	if s.run.Records = s.project.records(); s.names != goal.Hench {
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
	if err := s.run.Workspace.RequireClean(); err != nil && !s.parallel() {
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
	if sourcePaths == nil { // a backlog that this run does not use need not be committed either
		opts.Settings = append(opts.Settings, p.prefix+p.layout.Rex)
	}
	return opts
}

// prepare checks, once, that the run can commit, test and call its agents.
func (s *session) prepare(ctx context.Context) error {
	if s.prepared {
		return nil
	}
	s.prepared = true
	if err := s.run.Prepare(ctx, s.project.repo); err != nil {
		return refuse(err)
	}
	gateErr := s.chooseGate()
	_, warnings, projectErr := s.plan(nil)
	for _, warning := range warnings {
		s.warning(warning.Message)
	}
	plan, _, err := s.plan(s.firstBlock)
	if err = cmp.Or(projectErr, err); err == nil && (s.settings.MaxIterations == nil || *s.settings.MaxIterations > 0) {
		err = checkAgents(ctx, plan)
	}
	if err = cmp.Or(err, s.checkWebhook()); err == nil {
		err = s.checkBudget(plan)
	}
	if err != nil {
		return refuse(err)
	}
	s.state.Agents, s.start.Agent = make([]core.AgentState, len(plan.Workers)), plan.Workers[0].Agent.Name()
	s.opening = append(s.opening, journal.Event{Kind: journal.Notice, Text: s.confinement(plan.Workers[0].Access)})
	return gateErr
}

var errDetached = errors.New("HEAD is detached, so commits would be on no branch\nCheck one out, or make one: git switch -c NAME")

// chooseGate fixes the gate for the run. It is an error to have none, unless the first piece of work skips it.
func (s *session) chooseGate() error {
	set := s.settings
	choices := []string{set.Gate, set.GateTemplate, set.TestCommand}
	s.state.Gate = core.Gate{Mode: core.GateBinding}
	for _, command := range choices {
		if command == "auto" {
			s.state.Gate.Mode = core.GateAuto
		} else if s.state.Gate.Command = command; command != "" {
			break
		}
	}
	if s.state.Gate == (core.Gate{Mode: core.GateBinding}) {
		s.state.Gate.Command = gate.Detect(s.run.Dir)
	}
	if first, _ := s.resolve(0, s.firstBlock); first.SkipTestGate.Value {
		return nil
	}
	if s.start.GateCommand = engine.GateCommand(s.state.Gate, s.run.Dir); s.state.Gate == (core.Gate{Mode: core.GateBinding}) {
		return refuse(s.noGate())
	}
	return nil
}

func (s *session) noGate() error {
	return fmt.Errorf("found no test command in %s, and work lands only when tests pass. Choose one of:\n"+
		"  --gate CMD        name the command (or set hench.fullTestCommand)\n"+
		"  --gate auto       for a new project: land work as untested until its first tests pass\n"+
		"  --skip-test-gate  land all work untested", s.run.Dir)
}

// records is the store of the repo's attempts. It needs a repo.
func (p *project) records() journal.Records {
	records := journal.RecordsIn(p.stateDir())
	records.LinkDir = p.layout.Abs(p.layout.Runs())
	return records
}

func (p *project) journalPath(run string) string {
	return filepath.Join(p.stateDir(), "journals", run+".jsonl")
}
