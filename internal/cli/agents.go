package cli

import (
	"cmp"
	"fmt"

	"hench/internal/agent"
	"hench/internal/agent/claude"
	"hench/internal/engine"
	"hench/internal/settings"
)

// workers returns the agents that the settings name, in order, and then the fallback model if there is one.
func (a *app) workers(s *settings.Settings) ([]engine.Worker, error) {
	var workers []engine.Worker
	for i, name := range s.Agents {
		made, err := a.newAgent(name, s)
		if err != nil {
			return nil, err
		}
		worker := engine.Worker{Agent: made, Model: s.AgentModels[name]}
		if i == 0 { // a model's name means nothing to another maker's agent
			worker.Model = cmp.Or(s.Model, worker.Model)
		}
		workers = append(workers, worker)
	}
	if s.FallbackModel != "" {
		workers = append(workers, engine.Worker{Agent: workers[0].Agent, Model: s.FallbackModel})
	}
	return workers, nil
}

func (a *app) newAgent(name string, s *settings.Settings) (agent.Agent, error) {
	opts := agent.Options{Path: s.AgentPaths[name], Args: s.AgentArgs[name], Now: a.clock.Now}
	switch name {
	case "claude":
		opts.Path = cmp.Or(opts.Path, s.ClaudePath)
		return claude.New(opts), nil
	default:
		return nil, fmt.Errorf("hench cannot drive %s yet\nUse --agent claude.", name)
	}
}
