package cli

import (
	"context"

	"hench/internal/app/exit"
	"hench/internal/app/project"
	"hench/internal/cli"
	"hench/internal/core"
	"hench/internal/fleet"
	"hench/internal/ui"

	"github.com/spf13/cobra"
)

func attachCommand(a *cli.App, dial Dial) *cobra.Command {
	return followCommand(a, dial, func() *core.Halt { return nil }, &cobra.Command{
		Use:     "attach [folder]",
		Short:   "Follow this branch's run to its end, and collect its records",
		Long:    "This works from any clone, and also after the run has ended. Ctrl+C stops the run, as it does in the terminal that started it.",
		Example: "  hench-fleet attach",
	})
}

func stopCommand(a *cli.App, dial Dial) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "stop [folder]",
		Short: "End this branch's run after the work under way, and collect its records",
		Example: `  hench-fleet stop
  hench-fleet stop --now    # shelve the work under way`,
	}
	now := cmd.Flags().Bool("now", false, "stop and shelve the work under way; end the run after a minute even if no worker answers")
	return followCommand(a, dial, func() *core.Halt { return &core.Halt{Ending: core.Stopped, Force: *now} }, cmd)
}

// followCommand makes cmd follow the branch's run to its end. If halt returns a value, the command first sends that to the run.
func followCommand(a *cli.App, dial Dial, halt func() *core.Halt, cmd *cobra.Command) *cobra.Command {
	asJSON := cmd.Flags().Bool("json", false, "print the summary as JSON")
	cmd.Args = cobra.MaximumNArgs(1)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx := cmd.Context()
		if err := cli.RefuseAgent("how a run goes"); err != nil {
			return err
		}
		s, err := a.SetUpAt(ctx, args, cmd.Flags())
		if err != nil {
			return err
		}
		defer s.Close()
		l, err := openLink(ctx, s, dial)
		if err != nil {
			return err
		}
		defer l.close()
		switch {
		case l.spec == nil:
			return exit.Refusef("the fleet has no run on %s\n`hench report` tells how the last one went.", l.branch)
		case l.follower == 0:
			if l.spec.Start.PullRequests {
				project.TakeCredentials()
			}
			result, err := attach(ctx, s, l, halt(), *asJSON)
			if err != nil {
				return err
			}
			return a.PrintResult(result, *asJSON)
		case halt() == nil:
			return exit.Refusef("process %d follows this run in this clone already\nTo watch it: hench attach", l.follower)
		}
		if err := haltThroughFollower(ctx, s.Project, l, *halt()); err != nil {
			return err
		}
		a.Notef("Run %s is stopping. Process %d collects it.", ui.ShortID(l.spec.Start.RunID), l.follower)
		return nil
	}
	return cmd
}

// haltThroughFollower stops a run that another process in this clone follows.
// It asks that process if it can, since only a follower gives up on workers that do not answer.
func haltThroughFollower(ctx context.Context, p *project.Project, l *link, halt core.Halt) error {
	if live, ok := findLiveRun(p, l.spec.Start.RunID); ok && live.Stop(halt.Force) == nil {
		return nil
	}
	return l.broker.Tell(ctx, l.spec.Start.RunID, fleet.Control{Event: fleet.Wire{Message: halt}})
}
