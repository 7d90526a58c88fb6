package cli

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"hench/internal/agent"
	"hench/internal/backlog"
	"hench/internal/mcpserver"
)

func (a *app) mcpCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "mcp [folder]",
		Short:   "Serve the backlog to an MCP client, on standard input and output",
		Example: "  claude mcp add rex -- hench mcp",
		Long:    "The tools have Rex's names, and follow the rules of `hench task`.",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			p, err := a.openProject(cmd.Context(), args)
			if err != nil {
				return err
			}
			if isTerminal(a.stdin) {
				a.notef("This command is for an MCP client to start. Waiting for its messages; Ctrl+D ends.")
			}
			uses := map[mcpserver.Use]backlogUse{mcpserver.Read: readBacklog, mcpserver.Write: writeBacklog, mcpserver.Create: createBacklog}
			err = mcpserver.Serve(cmd.Context(), mcpserver.Options{
				Open:    func(use mcpserver.Use) (*backlog.Backlog, error) { return p.openBacklog(uses[use]) },
				Project: filepath.Base(p.layout.Root), Version: version(), InRun: os.Getenv("HENCH_RUN_ID") != "",
			}, a.stdin, a.stdout)
			if err != nil {
				return fmt.Errorf("talk to the MCP client: %w", err)
			}
			return nil
		},
	}
	a.addTasksFlag(cmd.Flags())
	return cmd
}

// backlogServer is `hench mcp`, for the agent of a task. It is nil where there is no task.
func (s *session) backlogServer() *agent.MCPServer {
	self, err := os.Executable()
	if s.isGoal || err != nil {
		return nil
	}
	return &agent.MCPServer{Name: mcpserver.Name, Command: self, Args: []string{"mcp"}}
}
