package cli

import (
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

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
				Project: filepath.Base(p.layout.Root), Version: version(), InRun: inRun(),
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
