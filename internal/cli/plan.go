package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"hench/internal/agent"
	"hench/internal/engine"
	"hench/internal/gate"
	"hench/internal/settings"
	"hench/internal/ui"
)

// resolve follows the chain of settings for one of the agents, and one task's saved block, which may be empty.
func (s *session) resolve(agent int, block []byte) (settings.Resolved, *settings.RunBlock) {
	saved, err := settings.ParseRunBlock(block)
	query := settings.Query{Agent: agent, Saved: saved, OwnModel: s.isGoal}
	resolved := s.settings.Resolve(query)
	if why := s.savedProviderFault(resolved); why != nil { // one task's choice must not strand the others
		saved.Provider = ""
		resolved = s.settings.Resolve(query)
		resolved.Warnings = append(resolved.Warnings, settings.Notice{Code: "saved-provider-unavailable", Message: "its saved provider is ignored: " + why.Error()})
	}
	if err != nil {
		resolved.Warnings = append(resolved.Warnings, settings.Notice{Code: "saved-settings-ignored", Message: "its saved settings are ignored: " + err.Error()})
	}
	return resolved, saved
}

func (s *session) savedProviderFault(r settings.Resolved) error {
	if !r.Provider.Saved() {
		return nil
	}
	made, err := s.agentFor(r.Vendor.Value, r.Provider.Value)
	if err != nil {
		return err
	}
	return made.Check(context.Background())
}

// planItem is the engine's way to the settings of the item that it has selected.
func (s *session) planItem(selection *engine.Selection) (engine.Plan, error) {
	plan, warnings, err := s.plan(selection.Saved)
	for _, warning := range warnings {
		if strings.HasPrefix(warning.Code, "saved-") {
			s.warning(fmt.Sprintf("task %q (%s): %s", ui.Clip(selection.Item.Title, 72), selection.Item.ID, warning.Message))
		}
	}
	return plan, err
}

func (s *session) plan(block []byte) (plan engine.Plan, warnings []settings.Notice, err error) {
	for i := range s.settings.AgentChain() {
		resolved, saved := s.resolve(i, block)
		if len(resolved.Refusals) > 0 {
			return plan, nil, errors.New(resolved.Refusals[0].Message)
		}
		worker, err := s.worker(resolved.Vendor.Value, resolved.Provider.Value, resolved.Model, s.access(resolved))
		if err != nil {
			return plan, nil, err
		}
		if worker.Reviewer, err = s.reviewer(resolved); err != nil {
			return plan, nil, err
		}
		if plan.Workers = append(plan.Workers, worker); i > 0 {
			continue
		}

		warnings = resolved.Warnings
		plan.SkipGate, plan.MaxTurns, plan.TokenBudget = resolved.SkipTestGate.Value, int(resolved.MaxTurns.Value), resolved.TokenBudget.Value
		if saved != nil {
			plan.Context = saved.ContextNotes
		}
	}
	if model := s.settings.FallbackModel; model != "" {
		standby := plan.Workers[0]
		standby.Model, standby.ModelSource = model, "hench.fallbackModel"
		plan.Workers = append(plan.Workers, standby)
	}
	return plan, warnings, nil
}

func (s *session) reviewer(r settings.Resolved) (*engine.Review, error) {
	if !r.Review.Value || s.scripted != nil {
		return nil, nil
	}
	worker, err := s.worker(r.ReviewVendor.Value, "cli", r.ReviewModel, agent.Access{ReadOnly: true, Commands: s.allowedCommands()})
	return &engine.Review{Worker: worker, Mode: r.ReviewMode.Value, Optional: r.ReviewOptional.Value, Saved: r.ReviewMode.Saved() || r.ReviewVendor.Saved()}, err
}

func (s *session) worker(name, provider string, model settings.Sourced[string], access agent.Access) (engine.Worker, error) {
	made, err := s.agentFor(name, provider)
	if err != nil {
		return engine.Worker{}, err
	}
	if provider == "api" {
		model.Value = settings.FullModelName(model.Value)
	}
	if s.scripted != nil {
		model = settings.Sourced[string]{Source: settings.AgentDefault}
	}
	if access.Sandbox, err = s.needsOwnSandbox(made, access); access.Sandbox {
		access.Writable = s.writableOutside(access)
	}
	return engine.Worker{
		Agent: made, Access: access, Model: model.Value, ModelSource: model.Source,
		Weight: func(model string) string { return s.settings.LLM.Weight(settings.VendorOf(name), model) },
	}, err
}

// access is what the agent may do: anything toward a goal, and on a task what fits the project.
func (s *session) access(r settings.Resolved) agent.Access {
	mode := r.PermissionMode
	switch {
	case mode.Value == "bypassPermissions", s.isGoal && mode.Source != settings.FromFlag:
		return agent.Access{Open: true, MCP: s.backlogServer()}
	case mode.Value == "acceptEdits":
		return agent.Access{Commands: s.allowedCommands(), MCP: s.backlogServer()}
	default:
		return agent.Access{Commands: s.allowedCommands(), Mode: mode.Value, MCP: s.backlogServer()}
	}
}

// allowedCommands lists the project's tools, the gate's, hench's task commands and the user's choices.
// Like the settings, it is fixed when the run starts.
func (s *session) allowedCommands() []string {
	if s.commands != nil {
		return s.commands
	}
	guard := s.settings.Guard
	commands := slices.Concat(gate.Commands(s.project.layout.Root), gate.Programs(s.start.GateCommand), []string{"hench task"})
	for _, command := range guard.Commands {
		if command != "git" { // n-dx lists it, and means only the allowed subcommands
			commands = append(commands, command)
		}
	}
	for _, subcommand := range guard.GitSubcommands {
		commands = append(commands, "git "+subcommand)
	}
	slices.Sort(commands)
	s.commands = slices.Compact(commands)
	return s.commands
}

// checkAgents finds out whether the agents of a plan will start. A reviewer that one task asks for may fail that task alone.
func checkAgents(ctx context.Context, plan engine.Plan) error {
	workers := plan.Workers
	if review := plan.Review(); review != nil && !review.Optional && !review.Saved {
		workers = append(slices.Clip(workers), review.Worker)
	}
	checked := map[string]bool{}
	for _, worker := range workers {
		if name := worker.Agent.Name(); !checked[name] {
			checked[name] = true
			if err := worker.Agent.Check(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}
