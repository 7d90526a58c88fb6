// Package sample makes the sample repo of `hench demo` and `--mock`, and scripts its agent.
package sample

import (
	"context"
	"time"

	"hench/internal/agent"
	"hench/internal/agent/scripted"
	"hench/internal/app/console"
	"hench/internal/app/project"
	"hench/internal/app/run"
	"hench/internal/backlog"
	"hench/internal/core"
	"hench/internal/demo"
	"hench/internal/git"
	"hench/internal/settings"
)

// demoPace gives a person time to read each thing that the scripted agent does.
const demoPace = 500 * time.Millisecond

// Make turns an empty folder into the sample repo, with its backlog committed.
func Make(ctx context.Context, dir string) (*project.Project, error) {
	if err := git.IgnoreUserConfig(); err != nil {
		return nil, err
	}
	repo, err := git.InitScratch(ctx, dir, "hench demo", "demo@localhost")
	if err != nil {
		return nil, err
	}
	if err := demo.WriteSample(repo.Root); err != nil {
		return nil, err
	}
	p := &project.Project{Layout: settings.LayoutAt(repo.Root), Repo: repo}
	p.Tasks = p.Layout.Rex
	b, err := p.OpenBacklog(project.CreateBacklog)
	if err != nil {
		return nil, err
	}
	var previous []core.ItemID
	for _, task := range demo.Tasks() {
		id, err := b.Add("", backlog.Task{Title: task.Title, Criteria: []string{task.Criterion}, BlockedBy: previous})
		if err != nil {
			return nil, err
		}
		previous = []core.ItemID{id}
	}
	return p, repo.CommitAll(ctx, "Start the sample project")
}

// Play replaces a run's agents with one that follows script.
func Play(s *run.Setup, script func(agent.Request) scripted.Turn) error {
	player := scripted.Agent{Script: script}
	if console.IsTerminal(s.Console.Err) {
		player.Pace = demoPace
	}
	s.Agents.Scripted = player
	s.Settings.PreventSleep = false
	return s.KeepNoSlots()
}
