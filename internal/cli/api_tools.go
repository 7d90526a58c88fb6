package cli

import (
	"context"
	"slices"
	"strings"

	"hench/internal/agent"
	"hench/internal/backlog"
	"hench/internal/core"
	"hench/internal/tools"
)

// toolBox gives the built-in loop its tools for one call.
func (s *session) toolBox(req agent.Request) (*tools.Box, error) {
	guard, layout := s.settings.Guard, s.project.layout
	here, home := s.project, s.project
	if req.Dir != layout.Root { // in a slot
		var err error
		if here, err = home.at(context.Background(), req.Dir); err != nil {
			return nil, err
		}
	}
	if s.start.Fleet { // each slot has its own copy of the backlog
		home = here
	}
	config := tools.Config{
		Dir: req.Dir, Repo: here.repo, Runner: req.Runner, Env: req.Env, ReadOnly: req.Access.ReadOnly,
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
	for _, vendor := range s.settings.LLM.Vendors {
		if vendor.KeyEnv != "" {
			config.HideEnv = append(config.HideEnv, vendor.KeyEnv)
		}
	}
	for _, variable := range req.Env {
		if id, ok := strings.CutPrefix(variable, "HENCH_TASK_ID="); ok {
			b, err := home.openBacklog(readBacklog)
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
