package cli

import (
	"os"
	"slices"

	"hench/internal/agent"
	"hench/internal/gate"
	"hench/internal/mcpserver"
	"hench/internal/settings"
)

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

// backlogServer is `hench mcp`, for the agent of a task. It is nil where there is no task.
func (s *session) backlogServer() *agent.MCPServer {
	self, err := os.Executable()
	if s.isGoal || err != nil {
		return nil
	}
	return &agent.MCPServer{Name: mcpserver.Name, Command: self, Args: []string{"mcp"}}
}
