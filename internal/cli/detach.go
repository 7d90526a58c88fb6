package cli

import (
	"errors"
	"os"

	"hench/internal/app/console"
	"hench/internal/app/exit"
	"hench/internal/app/run"
	"hench/internal/proc"

	"github.com/spf13/cobra"
)

// detachable gives a command that starts a run the flag --detach.
// A second hench process does all the work, including the start-up checks, so a detached run starts just as any other does.
func (a *App) detachable(cmd *cobra.Command) *cobra.Command {
	detach := cmd.Flags().Bool("detach", false, "go to the background once the checks have passed and the agent has first answered")
	start := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if !*detach {
			return start(cmd, args)
		}
		if detached, hasTerminal := proc.Detached(); detached {
			if hasTerminal {
				a.In = proc.RelayedTerminal{}
			}
			a.Out, a.Err = run.Divertible(a.Out), run.Divertible(a.Err)
			return start(cmd, args)
		}
		streams := proc.DetachStreams{Out: a.Out, Err: a.Err}
		if run.CanAsk(a.Env().Console) {
			streams.Terminal = a.In
		} else if !console.IsTerminal(a.In) {
			streams.In, _ = a.In.(*os.File) // standard input may hold an objective
		}
		err := proc.Detach(streams)
		if exited, ok := errors.AsType[*proc.ExitError](err); ok {
			return &exit.Error{Code: exited.Code}
		} else if err != nil {
			return exit.Refusef("start in the background: %w", err)
		}
		return nil
	}
	return cmd
}
