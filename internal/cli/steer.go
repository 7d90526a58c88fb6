package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"hench/internal/control"
	"hench/internal/fleet"
	"hench/internal/ui"
)

// requestPatience is how long a command waits for a run to act.
const requestPatience = 30 * time.Second

var (
	errNoRun      = errors.New("no run is going in this repo\n`hench report` tells how the last one went.")
	errUnfollowed = errors.New("nothing here follows the fleet's run, which may still be going\nFollow it with `hench-fleet attach`, or end it with `hench-fleet stop`.")
)

// controlCommands are those that act on a run from another terminal.
func (a *app) controlCommands() []*cobra.Command {
	return []*cobra.Command{
		a.attachCommand(), a.steerCommand(), a.stopCommand(),
		a.pauseCommand(true, "pause", "Let the attempts under way finish, and start no more for now",
			"is paused. Attempts under way will finish; `hench resume` goes on."),
		a.pauseCommand(false, "resume", "Go on with a run that is paused", "goes on."),
	}
}

// target is the run that a command is aimed at.
type target struct {
	*app
	id    string
	board control.Board
	fleet bool // a fleet's run may be going, though the board has none
}

func (a *app) newTarget(cmd *cobra.Command) *target {
	t := &target{app: a}
	cmd.Flags().StringVar(&t.id, "run", "", "the start of the run's `id`, where several are going")
	return t
}

// open finds the board of the project in rest.
func (t *target) open(ctx context.Context, rest []string) error {
	if err := refuseAgent("how a run goes"); err != nil {
		return err
	}
	p, err := needRepo(findProject(ctx, rest))
	if err == nil {
		t.board, err = control.BoardOf(p.repo.CommonDir)
		t.fleet = fleet.Uncollected(p.fleetDir())
	}
	return refuse(err)
}

// find returns the one run that is going in any of the repo's worktrees, and asks which where there are several.
func (t *target) find(ctx context.Context, rest []string) (control.Run, error) {
	if err := t.open(ctx, rest); err != nil {
		return control.Run{}, err
	}
	runs := slices.DeleteFunc(t.board.Runs(), func(run control.Run) bool { return !strings.HasPrefix(run.ID, t.id) })
	switch {
	case len(runs) == 1:
		return runs[0], nil
	case len(runs) == 0 && t.id != "":
		return control.Run{}, refusef("no run whose id starts with %q is going in this repo", t.id)
	case len(runs) == 0 && t.fleet:
		return control.Run{}, refuse(errUnfollowed)
	case len(runs) == 0:
		return control.Run{}, refuse(errNoRun)
	}
	var choices strings.Builder
	for i, run := range runs {
		fmt.Fprintf(&choices, "\n%3d  %s  on %s in %s", i+1, ui.ShortID(run.ID), run.Branch, run.Dir)
	}
	if !t.interactive() {
		return control.Run{}, refusef("%d runs are going:%s\nSay which with --run ID.", len(runs), &choices)
	}
	t.notef("%d runs are going:%s", len(runs), &choices)
	for {
		answer, err := ask(ctx, t.stdin, t.stderr, fmt.Sprintf("Which run? [1-%d] ", len(runs)))
		if err != nil {
			return control.Run{}, refuse(err)
		}
		if n, _ := strconv.Atoi(answer); n >= 1 && n <= len(runs) {
			return runs[n-1], nil
		}
	}
}

// await waits for a run to act on a request that has been sent, and then says what became of it.
func (t *target) await(ctx context.Context, run control.Run, acted func(context.Context) error, outcome string) error {
	ctx, cancel := context.WithTimeout(ctx, requestPatience)
	defer cancel()
	if acted(ctx) != nil {
		return fmt.Errorf("run %s has not acted within %s; the request stands\nSee whether process %d is suspended.", ui.ShortID(run.ID), ui.Duration(requestPatience), run.PID)
	}
	t.printf("Run %s %s\n", ui.ShortID(run.ID), outcome)
	return nil
}

func (a *app) pauseCommand(on bool, name, short, outcome string) *cobra.Command {
	cmd := &cobra.Command{Use: name + " [folder]", Short: short, Example: "  hench " + name, Args: cobra.MaximumNArgs(1)}
	t := a.newTarget(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		run, err := t.find(cmd.Context(), args)
		if err == nil {
			err = run.Pause(on)
		}
		if err != nil {
			return refuse(err)
		}
		return t.await(cmd.Context(), run, run.AwaitAnswer, outcome)
	}
	return cmd
}

func (a *app) stopCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "stop [folder]",
		Short: "End a run",
		Example: `  hench stop          # after the attempts under way
  hench stop --now    # at once; their work goes to the shelf`,
		Args: cobra.MaximumNArgs(1),
	}
	t, now := a.newTarget(cmd), cmd.Flags().Bool("now", false, "cut the attempts under way short, and wait for the run's end")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		run, err := t.find(cmd.Context(), args)
		if err == nil {
			err = run.Stop(*now)
		}
		switch {
		case errors.Is(err, control.ErrEnded), err == nil && *now:
			return t.await(cmd.Context(), run, run.AwaitEnd, "has stopped.")
		case err != nil:
			return refuse(err)
		default:
			return t.await(cmd.Context(), run, run.AwaitAnswer, "stops after the attempts under way. `hench stop --now` cuts them short.")
		}
	}
	return cmd
}

func (a *app) steerCommand() *cobra.Command {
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
				a.printf("The note goes into the next brief of run %s.\n", ui.ShortID(run.ID))
				return nil
			}
		}
		if err != nil && !errors.Is(err, control.ErrEnded) {
			return refuse(err)
		}
		if t.fleet {
			a.printf("The note waits for `hench-fleet attach`, or for the next run. `hench steer --clear` drops it.\n")
			return nil
		}
		a.printf("No run is going, so the note waits for the first brief of the next one. `hench steer --clear` drops it.\n")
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
		t.notef("No note is waiting.")
	}
	for _, note := range notes {
		if !drop {
			t.printf("%s\n", ui.OneLine(note.Text))
		} else if note.Drop() {
			t.printf("dropped: %s\n", ui.OneLine(note.Text))
		}
	}
	return nil
}
