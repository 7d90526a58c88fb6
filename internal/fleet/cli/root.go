// Package cli is the command line of hench-fleet: its commands, and how they join the fleet to a project.
package cli

import (
	"context"
	"embed"

	"hench/internal/app/run"
	"hench/internal/cli"
	"hench/internal/engine"
	"hench/internal/fleet"
	"hench/internal/goal"
	"hench/internal/settings"

	"github.com/spf13/cobra"
)

//go:embed details
var details embed.FS

// Dial connects to a fleet's broker.
type Dial func(context.Context) (fleet.Broker, error)

// Main runs the command line of hench-fleet, and returns its exit code.
func Main(dial Dial, clock engine.Clock) int {
	a := cli.NewApp(goal.Hench, clock)
	return a.Execute(rootCommand(a, dial))
}

// Program returns the commands of hench-fleet for generating documentation. The commands have no streams, so they must not be run.
func Program() *cobra.Command {
	a := &cli.App{Names: goal.Hench}
	return a.Complete(rootCommand(a, nil))
}

func rootCommand(a *cli.App, dial Dial) *cobra.Command {
	root := &cobra.Command{
		Use:   "hench-fleet",
		Short: "Spread a backlog over several machines, with Temporal",
		Long: "Workers on other machines do the agents' work and run the gates. " +
			"A Temporal server hands the work out, and your git remote carries the code. " +
			"Set TEMPORAL_ADDRESS unless the server is at localhost:7233.",
		Example: `  hench-fleet worker --slots 4    # on each machine, in its clone
  hench-fleet run --loop          # in yours`,
		Version: cli.Version(),
	}
	runCommand := a.RunCommand(func(ctx context.Context, s *run.Setup, req run.BacklogRequest) (run.Result, error) {
		return runOnWorkers(ctx, s, dial, req)
	})
	runCommand.Short = "Work through the backlog on the workers, one tested commit per task"
	runCommand.Long = "Commit and push the backlog first, since workers see only the remote. " +
		"The commits land on the remote's branch, and your checkout is fast-forwarded at the end."
	runCommand.Example = `  hench-fleet run --loop             # until no task is ready
  hench-fleet run --iterations 4     # the next four
  hench-fleet run --task 7c1e0a52    # this one
  hench-fleet run --issues           # a pull request for each labelled issue
  hench-fleet run --dry-run          # print the next brief`
	cli.HideFlags(runCommand, settings.MachineFlags()...) // each worker has its own
	// A fleet always lands on the remote, gives each commit a gate of its own, and asks nothing.
	cli.HideFlags(runCommand, "worktree", "in-place", "no-rollback", "push", "gate-each", "auto", "yes")
	mcp := a.MCPCommand() // a worker's agents start this program as their MCP server
	mcp.Hidden = true
	root.AddCommand(workerCommand(a, dial), runCommand, attachCommand(a, dial), stopCommand(a, dial), mcp)
	cli.AddDetails(root, details)
	return root
}
