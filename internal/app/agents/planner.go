package agents

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"

	"hench/internal/agent"
	"hench/internal/engine"
	"hench/internal/gate"
	"hench/internal/mcpserver"
	"hench/internal/settings"
	"hench/internal/ui"
)

// Planner says who works on an item, and how. It is safe for concurrent use.
type Planner struct {
	Agents *Set // required
	// Commands are those that an agent may run besides the guard's safe set, from AllowedCommands. Like the settings, they are fixed when the run starts.
	Commands []string
}

// First returns the plan of the first piece of work, whose saved settings are block, and the warnings about the project's own settings.
// It also checks that the plan's agents will start. If the settings allow no plan, the plan that comes with the error is empty.
func (p *Planner) First(ctx context.Context, block []byte) (engine.Plan, []settings.Notice, error) {
	_, warnings, err := p.Plan(nil)
	if err != nil {
		return engine.Plan{}, nil, err
	}
	plan, _, err := p.Plan(block)
	if calls := p.Agents.Settings.MaxIterations; err != nil || calls != nil && *calls == 0 {
		return plan, warnings, err
	}
	return plan, warnings, p.Agents.Check(ctx, plan)
}

// ForItem returns the plan for an item that the engine has selected.
func (p *Planner) ForItem(selection engine.Selection) (engine.Plan, error) {
	plan, warnings, err := p.Plan(selection.Saved)
	for _, warning := range warnings {
		if warning.Saved {
			plan.Warnings = append(plan.Warnings, fmt.Sprintf("task %q (%s): %s", ui.Clip(selection.Item.Title, 72), selection.Item.ID, warning.Message))
		}
	}
	// The first task may have switched the project's review off, so its reviewer may not have been checked yet.
	return plan, cmp.Or(err, p.Agents.checkReviewers(context.Background(), plan))
}

// Plan returns the agents and the limits for an item whose saved settings are block. The warnings are those about the first agent.
func (p *Planner) Plan(block []byte) (plan engine.Plan, warnings []settings.Notice, err error) {
	for i := range p.Agents.Settings.AgentChain() {
		resolved := p.Agents.Resolve(i, block)
		worker, err := p.Agents.Author(resolved, p.access(resolved))
		if err != nil {
			return engine.Plan{}, nil, err
		}
		if worker.Reviewer, err = p.reviewer(resolved); err != nil {
			return engine.Plan{}, nil, err
		}
		plan.Workers = append(plan.Workers, worker)
		if i == 0 {
			warnings = resolved.Warnings
			plan.SkipGate = resolved.SkipTestGate.Value
			plan.MaxTurns = int(resolved.MaxTurns.Value)
			plan.TokenBudget = resolved.TokenBudget.Value
		}
	}
	if model := p.Agents.Settings.FallbackModel; model != "" {
		fallback := plan.Workers[0]
		fallback.Model = model
		fallback.ModelSource = "hench.fallbackModel"
		r := fallback.Reviewer
		sharesLimit := r != nil && r.Agent.Name() == fallback.Agent.Name() && r.Model == plan.Workers[0].Model
		if sharesLimit { // a reviewer on the usual model would meet the same usage limit
			fallback.Reviewer = new(*r)
			fallback.Reviewer.Model = model
		}
		plan.Workers = append(plan.Workers, fallback)
	}
	if saved, _ := settings.ParseRunBlock(block); saved != nil { // Resolve has warned of an invalid block
		plan.Context = saved.ContextNotes
	}
	return plan, warnings, nil
}

// reviewer returns the reviewer that the settings call for, or nil if no work is to be reviewed.
func (p *Planner) reviewer(r settings.Resolved) (*engine.Review, error) {
	if !r.Review.Value && !r.ReviewOnCall.Value {
		return nil, nil
	}
	worker, err := p.Agents.worker(r.ReviewVendor.Value, r.ReviewProvider(), r.ReviewModel, agent.Access{ReadOnly: true, Commands: p.Commands})
	if r.ReviewOnCall.Value {
		return &engine.Review{Worker: worker, Mode: "self", OnCall: true, Saved: r.ReviewModel.Saved()}, err
	}
	return &engine.Review{Worker: worker, Mode: r.ReviewMode.Value, Optional: r.ReviewOptional.Value, Saved: r.ReviewMode.Saved() || r.ReviewVendor.Saved()}, err
}

// access returns what the agent may do. In a goal it may do anything, and on a task it may do what the guard allows.
func (p *Planner) access(r settings.Resolved) agent.Access {
	mode := r.PermissionMode
	switch {
	case mode.Value == "bypassPermissions", p.Agents.Work == Goal && mode.Source != settings.FromFlag:
		return agent.Access{Open: true, MCP: p.backlogServer()}
	case mode.Value == "acceptEdits":
		return agent.Access{Commands: p.Commands, MCP: p.backlogServer()}
	default:
		return agent.Access{Commands: p.Commands, Mode: mode.Value, MCP: p.backlogServer()}
	}
}

// AllowedCommands lists the gate's programs, hench's task commands and the user's choices.
func AllowedCommands(set *settings.Settings, gateCommand string) []string {
	commands := slices.Concat(gate.Programs(gateCommand), []string{"hench task"}, ChosenCommands(set))
	slices.Sort(commands)
	return slices.Compact(commands)
}

// ChosenCommands lists the commands that the settings add to the guard's safe set.
func ChosenCommands(set *settings.Settings) []string {
	// n-dx lists git, and means only the allowed subcommands.
	commands := slices.DeleteFunc(slices.Clone(set.Guard.Commands), func(command string) bool { return command == "git" })
	for _, subcommand := range set.Guard.GitSubcommands {
		commands = append(commands, "git "+subcommand)
	}
	return commands
}

// backlogServer returns the command `hench mcp` for the agent of a task. It returns nil for any other work.
func (p *Planner) backlogServer() *agent.MCPServer {
	self, err := os.Executable()
	if p.Agents.Work != Tasks || err != nil {
		return nil
	}
	return &agent.MCPServer{Name: mcpserver.Name, Command: self, Args: []string{"mcp"}}
}
