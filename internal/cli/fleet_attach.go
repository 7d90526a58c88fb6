package cli

import (
	"context"

	"github.com/spf13/cobra"

	"hench/internal/core"
	"hench/internal/fleet"
	"hench/internal/ui"
)

func (a *app) fleetAttachCommand(dial Dial) *cobra.Command {
	return a.following(dial, func() *core.Halt { return nil }, &cobra.Command{
		Use:     "attach [folder]",
		Short:   "Follow this branch's run to its end, and collect its records",
		Example: "  hench-fleet attach",
		Long:    "It works from any clone, and after the run has ended too. Ctrl+C stops the run, as it does where that was started.",
	})
}

func (a *app) fleetStopCommand(dial Dial) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "stop [folder]",
		Short: "End this branch's run after the work under way, and collect its records",
		Example: `  hench-fleet stop
  hench-fleet stop --now    # shelve the work under way`,
	}
	now := cmd.Flags().Bool("now", false, "cut short the work under way; if no worker answers within a minute, end the run without them")
	return a.following(dial, func() *core.Halt { return &core.Halt{Ending: core.Stopped, Force: *now} }, cmd)
}

// following has a command give the branch's run a halt, unless that is nil, and follow it.
func (a *app) following(dial Dial, halt func() *core.Halt, cmd *cobra.Command) *cobra.Command {
	asJSON := cmd.Flags().Bool("json", false, "print the summary as JSON")
	cmd.Args = cobra.MaximumNArgs(1)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx := cmd.Context()
		if err := refuseAgent("how a run goes"); err != nil {
			return err
		}
		s, err := a.sessionAt(ctx, args, cmd.Flags())
		if err != nil {
			return err
		}
		l, err := s.openLink(ctx, dial)
		if err != nil {
			return err
		}
		defer l.close()
		s.asJSON = *asJSON
		switch {
		case l.spec == nil:
			return refusef("the fleet has no run on %s\n`hench report` tells how the last one went.", l.branch)
		case l.follower == 0:
			return s.attachTo(ctx, l, halt())
		case halt() == nil:
			return refusef("process %d follows this run in this clone already\nTo watch it: hench attach", l.follower)
		}
		if err := s.haltBeside(ctx, l, *halt()); err != nil {
			return err
		}
		a.notef("Run %s is stopping. Process %d collects it.", ui.ShortID(l.spec.Start.RunID), l.follower)
		return nil
	}
	return cmd
}

// haltBeside stops a run through the process that follows it, since only that gives up on workers that do not answer.
func (s *session) haltBeside(ctx context.Context, l *link, halt core.Halt) error {
	if run, posted := s.posted(l.spec.Start.RunID); posted && run.Stop(halt.Force) == nil {
		return nil
	}
	return l.broker.Tell(ctx, l.spec.Start.RunID, fleet.Control{Event: fleet.Wire{Message: halt}})
}

func (s *session) attachTo(ctx context.Context, l *link, first *core.Halt) error {
	if prefix := l.spec.Options.Prefix; prefix != s.project.prefix {
		return refusef("the run on %s is for the project in ./%s\nGive the command there.", l.branch, prefix)
	}
	follower, err := s.follower(l)
	if err != nil {
		return err
	}
	s.began = l.spec.Began
	return s.follow(ctx, follower, first)
}
