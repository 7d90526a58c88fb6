package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"hench/internal/app/console"
	"hench/internal/app/exit"
	"hench/internal/app/project"
	"hench/internal/control"
	"hench/internal/ui"

	"github.com/spf13/cobra"
)

// requestTimeout is how long a command waits for a run to act.
const requestTimeout = 30 * time.Second

var (
	errNoRun      = errors.New("no run is going in this repo\n`hench report` tells how the last one went.")
	errUnfollowed = errors.New("nothing here follows the fleet's run, which may still be going\nFollow it with `hench-fleet attach`, or end it with `hench-fleet stop`.")
)

// target finds the live run that a command such as stop or steer is for.
type target struct {
	*App
	id    string
	board control.Board
	fleet bool // a fleet's run may still be going, with no process here that follows it
}

func (a *App) newTarget(cmd *cobra.Command) *target {
	t := &target{App: a}
	cmd.Flags().StringVar(&t.id, "run", "", "choose the run whose `id` starts with this, if several are going")
	return t
}

// open finds the board of live runs for the project that rest names.
func (t *target) open(ctx context.Context, rest []string) error {
	if err := RefuseAgent("how a run goes"); err != nil {
		return err
	}
	p, err := project.FindInRepo(ctx, folderIn(rest))
	if err == nil {
		t.board, err = control.BoardOf(p.Repo.CommonDir)
		t.fleet = p.FleetUncollected()
	}
	return exit.Refuse(err)
}

// find returns the run that is going in any of the repo's worktrees. If several are going, it asks the user which.
func (t *target) find(ctx context.Context, rest []string) (control.Run, error) {
	if err := t.open(ctx, rest); err != nil {
		return control.Run{}, err
	}
	runs := slices.DeleteFunc(t.board.Runs(), func(run control.Run) bool { return !strings.HasPrefix(run.ID, t.id) })
	switch {
	case len(runs) == 1:
		return runs[0], nil
	case len(runs) == 0 && t.id != "":
		return control.Run{}, exit.Refusef("no run whose id starts with %q is going in this repo", t.id)
	case len(runs) == 0 && t.fleet:
		return control.Run{}, exit.Refuse(errUnfollowed)
	case len(runs) == 0:
		return control.Run{}, exit.Refuse(errNoRun)
	}
	var choices strings.Builder
	for i, run := range runs {
		fmt.Fprintf(&choices, "\n%3d  %s  on %s in %s", i+1, ui.ShortID(run.ID), run.Branch, run.Dir)
	}
	if !t.Interactive() {
		return control.Run{}, exit.Refusef("%d runs are going:%s\nSay which with --run ID.", len(runs), &choices)
	}
	t.Notef("%d runs are going:%s", len(runs), &choices)
	for {
		answer, err := console.Ask(ctx, t.In, t.Err, fmt.Sprintf("Which run? [1-%d] ", len(runs)))
		if err != nil {
			return control.Run{}, exit.Refuse(err)
		}
		if n, _ := strconv.Atoi(answer); n >= 1 && n <= len(runs) {
			return runs[n-1], nil
		}
	}
}

// await waits until a run has acted on a request that was sent to it, and then prints the outcome.
func (t *target) await(ctx context.Context, run control.Run, acted func(context.Context) error, outcome string) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	if acted(ctx) != nil {
		return fmt.Errorf("run %s has not acted within %s; the request stands\nSee whether process %d is suspended.", ui.ShortID(run.ID), ui.Duration(requestTimeout), run.PID)
	}
	t.Printf("Run %s %s\n", ui.ShortID(run.ID), outcome)
	return nil
}
