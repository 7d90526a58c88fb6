package agents

import (
	"context"
	"slices"
	"strings"

	"hench/internal/agent"
	"hench/internal/app/project"
	"hench/internal/backlog"
	"hench/internal/core"
	"hench/internal/tools"
)

// toolBox gives the built-in loop its tools for one call.
func (s *Set) toolBox(req agent.Request) (*tools.Box, error) {
	guard, layout := s.Settings.Guard, s.Project.Layout
	here, home := s.Project, s.Project
	if req.Dir != layout.Root { // in a slot
		var err error
		if here, err = home.At(context.Background(), req.Dir); err != nil {
			return nil, err
		}
	}
	if s.Work == FleetTasks {
		home = here
	}
	config := tools.Config{
		Dir: req.Dir, Repo: here.Repo, Runner: req.Runner, Env: req.Env, ReadOnly: req.Access.ReadOnly,
		Guard: tools.Guard{
			Commands: req.Access.Commands, AnyCommand: req.Access.Open, Protected: guard.Protected,
			Blocked:        append(slices.Clip(guard.Blocked), layout.Local), // which holds API keys
			CommandTimeout: guard.CommandTimeout, MaxFileSize: int64(guard.MaxFileSize), AllowOutside: guard.AllowOutside,
		},
	}
	if guard.Protected == nil {
		// A .ndx folder would move the backlog and the settings out of sight.
		config.Guard.Protected = []string{".git", ".ndx", ".gnhf", layout.Rex, layout.Hench, layout.Shared, layout.Local}
	}
	for _, vendor := range s.Settings.LLM.Vendors {
		if vendor.KeyEnv != "" {
			config.HideEnv = append(config.HideEnv, vendor.KeyEnv)
		}
	}
	for _, variable := range req.Env {
		if id, ok := strings.CutPrefix(variable, "HENCH_TASK_ID="); ok {
			b, err := home.OpenBacklog(project.ReadBacklog)
			if err != nil {
				return nil, err
			}
			if guard.Protected == nil {
				config.Guard.Protected = append(config.Guard.Protected, b.Store.Paths()...)
			}
			config.Backlog = backlog.AgentTask{Backlog: b, ID: core.ItemID(id)}
		}
	}
	return tools.New(config)
}
