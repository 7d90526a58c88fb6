// Package cli is the command line of hench-fleet: its commands, and how they join the fleet to a project.
package cli

import (
	"context"
	"strings"

	"hench/internal/app/run"
	"hench/internal/cli"
	"hench/internal/engine"
	"hench/internal/fleet"
	"hench/internal/goal"

	"github.com/spf13/cobra"
)

// Dial connects to a fleet's broker.
type Dial func(context.Context) (fleet.Broker, error)

// Main runs the command line of hench-fleet, and returns its exit code.
func Main(dial Dial, clock engine.Clock) int {
	a := cli.NewApp(goal.Hench, clock)
	return a.Execute(rootCommand(a, dial))
}

// Program returns the commands of hench-fleet as its users see them, to be described and not run.
func Program() *cobra.Command {
	a := &cli.App{Names: goal.Hench}
	return a.Complete(rootCommand(a, nil))
}

func rootCommand(a *cli.App, dial Dial) *cobra.Command {
	root := &cobra.Command{
		Use:   "hench-fleet",
		Short: "Spread a backlog over several machines, with Temporal",
		Example: `  hench-fleet worker --slots 4    # on each machine, in its clone
  hench-fleet run --loop          # in yours`,
		Long:    "The connection follows TEMPORAL_ADDRESS and Temporal's other usual settings.",
		Version: cli.Version(),
	}
	runCommand := a.RunCommand(func(ctx context.Context, s *run.Setup, req run.BacklogRequest) (run.Result, error) {
		return runOnWorkers(ctx, s, dial, req)
	})
	runCommand.Short = "Work through the backlog on the workers, one tested commit per task"
	runCommand.Example = strings.ReplaceAll(runCommand.Example, "hench run", "hench-fleet run")
	mcp := a.MCPCommand() // a worker gives its agents its own program for that
	mcp.Hidden = true
	root.AddCommand(workerCommand(a, dial), runCommand, attachCommand(a, dial), stopCommand(a, dial), mcp)
	return root
}
