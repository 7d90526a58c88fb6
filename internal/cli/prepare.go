package cli

import (
	"cmp"
	"context"
	"errors"

	"hench/internal/core"
	"hench/internal/engine"
	"hench/internal/journal"
	"hench/internal/settings"
	"hench/internal/workspace"
)

var errDetached = errors.New("HEAD is detached, so commits would be on no branch\nCheck one out, or make one: git switch -c NAME")

// openWorkspace scans the checkout, in which the source keeps files at the given paths,
// and refuses one that holds changes of the user's, unless the run works elsewhere.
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
	return nil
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
	gateErr := s.chooseGate() // the agents may run its programs
	plan, warnings, err := s.firstPlan(ctx)
	for _, warning := range warnings {
		s.warning(warning.Message)
	}
	if err := cmp.Or(err, s.checkWebhook(), s.checkCaps(plan), s.wrongCodeInWorktrees()); err != nil {
		return refuse(err)
	}
	s.tellOfBudget(plan)
	s.state.Agents, s.start.Agent = make([]core.AgentState, len(plan.Workers)), plan.Workers[0].Agent.Name()
	s.opening = append(s.opening, journal.Event{Kind: journal.Notice, Text: s.confinement(plan.Workers[0].Access)})
	return gateErr
}

// firstPlan is the plan of the first piece of work, with the warnings about the project's own settings.
// It is empty where it or the project's cannot be made. With any other error, one of its agents will not start.
func (s *session) firstPlan(ctx context.Context) (engine.Plan, []settings.Notice, error) {
	_, warnings, err := s.plan(nil)
	if err != nil {
		return engine.Plan{}, nil, err
	}
	plan, _, err := s.plan(s.firstBlock)
	if calls := s.settings.MaxIterations; err != nil || calls != nil && *calls == 0 {
		return plan, warnings, err
	}
	return plan, warnings, s.checkAgents(ctx, plan)
}
