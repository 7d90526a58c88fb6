package cli

import (
	"fmt"
	"path/filepath"

	"hench/internal/app/console"
	"hench/internal/app/project"
	"hench/internal/backlog"
	"hench/internal/mcpserver"

	"github.com/spf13/cobra"
)

// MCPCommand returns the command mcp.
// A program that starts agents on tasks must have it, since the agents run that program as their MCP server.
func (a *App) MCPCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "mcp [folder]",
		Short:   "Serve the backlog to an MCP client, on standard input and output",
		Long:    "This lets the coding agent that you talk to read and edit the backlog, under the same rules as `hench task`.",
		Example: "  claude mcp add rex -- hench mcp",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			p, err := a.openProject(cmd.Context(), args)
			if err != nil {
				return err
			}
			if console.IsTerminal(a.In) {
				a.Notef("This command is for an MCP client to start. Waiting for its messages; Ctrl+D ends.")
			}
			uses := map[mcpserver.Use]project.BacklogUse{mcpserver.Read: project.ReadBacklog, mcpserver.Write: project.WriteBacklog, mcpserver.Create: project.CreateBacklog}
			err = mcpserver.Serve(cmd.Context(), mcpserver.Options{
				Open:    func(use mcpserver.Use) (*backlog.Backlog, error) { return p.OpenBacklog(uses[use]) },
				Project: filepath.Base(p.Layout.Root), Version: Version(), InRun: inRun(),
			}, a.In, a.Out)
			if err != nil {
				return fmt.Errorf("talk to the MCP client: %w", err)
			}
			return nil
		},
	}
	a.addTasksFlag(cmd.Flags())
	return cmd
}
