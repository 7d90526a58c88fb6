package cli

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"sync"

	"github.com/spf13/pflag"

	"hench/internal/backlog"
	"hench/internal/backlog/rex"
	"hench/internal/core"
	"hench/internal/engine"
	"hench/internal/fleet"
	"hench/internal/git"
	"hench/internal/journal"
	"hench/internal/settings"
	"hench/internal/workspace"
)

// outfitter makes a session for each run that a worker serves.
type outfitter struct {
	*app
	clone *project
	flags *pflag.FlagSet
}

// equip is fleet.Worker's.
func (o outfitter) equip(ctx context.Context, spec *fleet.Spec, dir string, tip git.Hash, log *journal.Journal) (*fleet.Kit, error) {
	s, err := o.sessionFor(ctx, spec)
	if err != nil {
		return nil, err
	}
	p, set := s.project, s.settings
	s.run.Journal, s.run.Branch = log, git.Branch(spec.Start.Branch)
	s.run.Pool = &engine.Pool{Dir: dir, Setup: set.WorktreeSetup, Copy: set.WorktreeCopy, Writable: s.writableIn()}
	if s.run.Workspace, err = workspace.Open(ctx, p.repo, s.workspaceOptions(spec.Paths)); err != nil {
		return nil, err
	}
	if err := cmp.Or(s.run.Prepare(ctx, p.repo), p.hideOwnFiles(p.layout.Hench+"/")); err != nil {
		return nil, err
	}

	// The clone's own checkout may be old, so what depends on the code is read at the desk.
	atDesk := *s
	deskDir, err := s.run.OpenDesk(ctx, tip)
	if err == nil {
		atDesk.project, err = p.at(ctx, deskDir)
	}
	var plan engine.Plan
	if err == nil {
		s.commands = atDesk.allowedCommands()
		plan, _, err = s.plan(nil)
	}
	if err == nil {
		err = cmp.Or(s.checkAgents(ctx, plan), s.checkCaps(plan), s.wrongCodeInWorktrees())
	}
	if err != nil {
		s.closeAgents()
		return nil, errors.Join(err, s.run.CloseDesk())
	}

	copies := &backlogCopies{desk: atDesk.project, options: spec.Options, open: map[string]*backlog.Backlog{}, likely: map[string][]string{}}
	copies.options.Warn = s.warning
	finishCode := copies.code.open(ctx, &atDesk, spec.Paths, false)
	var planning sync.Mutex
	s.run.Plan = func(selection *engine.Selection) (engine.Plan, error) {
		planning.Lock()
		defer planning.Unlock()
		return s.planItem(selection)
	}
	return &fleet.Kit{
		Run: &s.run, Source: copies.source, Close: func() { finishCode(); s.closeAgents() },
		Agents: core.State{Policy: s.state.Policy, Agents: make([]core.AgentState, len(plan.Workers))},
	}, nil
}

// sessionFor lays a run's terms over the machine's settings, and the worker's flags over both.
func (o outfitter) sessionFor(ctx context.Context, spec *fleet.Spec) (*session, error) {
	p, err := o.clone.at(ctx, filepath.Join(o.clone.repo.Root, spec.Options.Prefix))
	if err != nil {
		return nil, err
	}
	p.prefix, p.tasks = spec.Options.Prefix, spec.Tasks
	set := settings.Defaults()
	if err := cmp.Or(o.loadUserSettings(set, o.flags), p.loadSettings(set, o.warn), set.ImportTerms(spec.Terms), set.ApplyFlags(o.flags)); err != nil {
		return nil, err
	}
	s := o.sessionOf(p, set)
	s.start, s.run.ID = spec.Start, spec.Start.RunID
	return s, nil
}

// backlogCopies opens the backlog that each of a worker's worktrees has.
type backlogCopies struct {
	desk    *project
	options backlog.Options
	code    codeContext
	likely  map[string][]string // only the desk asks

	mu   sync.Mutex
	open map[string]*backlog.Backlog // by folder; each keeps what it has read
}

// source is fleet.Kit's.
func (c *backlogCopies) source(order fleet.Order, ledger, dir string, taken core.ItemID) (engine.Source, error) {
	b, err := c.backlogIn(dir)
	if err != nil {
		return nil, err
	}
	opts := c.options
	b.Ledger.Dir, opts.Code = ledger, c.code.section
	if !order.First {
		opts.Task, opts.ResetDeferred = "", false
	}
	if dir == c.desk.layout.Root {
		opts.Parallel, opts.Beside, opts.Likely = true, order.Beside, c.likelyFor
	}
	source, err := backlog.NewSource(b, opts)
	if err == nil && taken != "" {
		err = source.Adopt(taken)
	}
	return source, err
}

func (c *backlogCopies) backlogIn(dir string) (*backlog.Backlog, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if b := c.open[dir]; b != nil {
		return b, nil
	}
	p, err := c.desk.at(context.Background(), dir)
	if err != nil {
		return nil, err
	}
	b, err := p.openBacklog(writeBacklog)
	if err != nil {
		return nil, err
	}
	c.open[dir] = b
	if dir == c.desk.layout.Root { // a claim is for an agent's tools to find, and only a slot has an agent
		b.Claims = rex.OpenClaims("", dir)
	}
	return b, nil
}

func (c *backlogCopies) likelyFor(query string) []string {
	if _, known := c.likely[query]; !known {
		c.likely[query] = c.code.likely(query)
	}
	return c.likely[query]
}
