package cli

import (
	"errors"

	"hench/internal/app/exit"
	"hench/internal/control"

	"github.com/spf13/cobra"
)

func (a *App) stopCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "stop [folder]",
		Short: "End a run",
		Long:  "The attempts under way finish first, and may land. A run that you stop exits with 0, unless a task got stuck.",
		Example: `  hench stop          # after the attempts under way
  hench stop --now    # at once; their work goes to the shelf`,
		Args: cobra.MaximumNArgs(1),
	}
	t, now := a.newTarget(cmd), cmd.Flags().Bool("now", false, "stop the attempts under way, shelve their work, and wait until the run has ended")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		run, err := t.find(cmd.Context(), args)
		if err == nil {
			err = run.Stop(*now)
		}
		switch {
		case errors.Is(err, control.ErrEnded), err == nil && *now:
			return t.await(cmd.Context(), run, run.AwaitEnd, "has stopped.")
		case err != nil:
			return exit.Refuse(err)
		default:
			return t.await(cmd.Context(), run, run.AwaitAnswer, "stops after the attempts under way. `hench stop --now` cuts them short.")
		}
	}
	return cmd
}
