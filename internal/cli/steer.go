package cli

import (
	"context"
	"errors"

	"hench/internal/app/exit"
	"hench/internal/control"
	"hench/internal/ui"

	"github.com/spf13/cobra"
)

// controlCommands are those that act on a run from another terminal.
func (a *App) controlCommands() []*cobra.Command {
	return []*cobra.Command{
		a.attachCommand(), a.steerCommand(), a.stopCommand(),
		a.pauseCommand(true, "pause", "Let the attempts under way finish, and start no more for now",
			"is paused. Attempts under way will finish; `hench resume` goes on."),
		a.pauseCommand(false, "resume", "Go on with a run that is paused", "goes on."),
	}
}

func (a *App) steerCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "steer [note] [folder]",
		Short: "Put a note in a run's next brief",
		Example: `  hench steer "leave the public API as it is"
  hench steer            # list the notes that no brief has taken
  hench steer --clear    # drop them`,
		Args: cobra.MaximumNArgs(2),
	}
	t, drop := a.newTarget(cmd), cmd.Flags().Bool("clear", false, "drop the notes that no brief has taken")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *drop || len(args) == 0 {
			return t.listNotes(cmd.Context(), args, *drop)
		}
		run, err := t.find(cmd.Context(), args[1:])
		if errors.Is(err, errNoRun) || errors.Is(err, errUnfollowed) {
			err = t.board.Leave(args[0])
		} else if err == nil {
			if err = run.Steer(args[0]); err == nil {
				a.Printf("The note goes into the next brief of run %s.\n", ui.ShortID(run.ID))
				return nil
			}
		}
		if err != nil && !errors.Is(err, control.ErrEnded) {
			return exit.Refuse(err)
		}
		if t.fleet {
			a.Printf("The note waits for `hench-fleet attach`, or for the next run. `hench steer --clear` drops it.\n")
			return nil
		}
		a.Printf("No run is going, so the note waits for the first brief of the next one. `hench steer --clear` drops it.\n")
		return nil
	}
	return cmd
}

func (t *target) listNotes(ctx context.Context, rest []string, drop bool) error {
	if err := t.open(ctx, rest); err != nil {
		return err
	}
	notes := t.board.Notes()
	if len(notes) == 0 {
		t.Notef("No note is waiting.")
	}
	for _, note := range notes {
		if !drop {
			t.Printf("%s\n", ui.OneLine(note.Text))
		} else if note.Drop() {
			t.Printf("dropped: %s\n", ui.OneLine(note.Text))
		}
	}
	return nil
}
