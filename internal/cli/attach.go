package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"hench/internal/control"
	"hench/internal/core"
	"hench/internal/journal"
	"hench/internal/ui"
	"hench/internal/ui/screen"
)

func (a *app) attachCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "attach [folder]",
		Short: "Watch a run that is going; leaving does not stop it",
		Example: `  hench attach
  hench attach --json    # wait for its end, and print the summary`,
		Args: cobra.MaximumNArgs(1),
	}
	t, asJSON := a.newTarget(cmd), cmd.Flags().Bool("json", false, "print the summary as JSON")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		run, err := t.find(cmd.Context(), args)
		if err != nil {
			return err
		}
		view, err := a.watch(cmd.Context(), run, *asJSON)
		switch {
		case errors.Is(err, context.Canceled):
			a.notef("Run %s goes on. `hench attach` comes back to it, and `hench stop` ends it.", ui.ShortID(run.ID))
			return nil
		case errors.Is(err, control.ErrCrashed):
			return fmt.Errorf("%w: process %d has died\n`hench status` in %s puts things right.", err, run.PID, run.Dir)
		case err != nil:
			return fmt.Errorf("follow the run's journal: %w", err)
		}
		code := exitCodeOf(core.State{Ending: view.Ending, Stuck: len(view.Stuck)})
		if *asJSON {
			return &exitError{code: code, err: a.printJSON(view.Report(code))}
		}
		a.printf("\n%s", view.Summary())
		return &exitError{code: code}
	}
	return cmd
}

// watch shows a run until it ends, or the user leaves, which is context.Canceled.
func (a *app) watch(ctx context.Context, run control.Run, plain bool) (*ui.View, error) {
	ctx, leave := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer leave()
	view := ui.NewView()
	opts, drawable := a.screenOptions()
	if plain || !drawable {
		var narrator ui.Narrator
		return view, run.Follow(ctx, func(e journal.Event) {
			view.Apply(e)
			_, _ = io.WriteString(a.stderr, narrator.Line(e))
		})
	}

	opts.Controls = run
	live := screen.Start(opts)
	go func() {
		select {
		case <-live.Left():
			leave()
		case <-ctx.Done():
		}
	}()
	err := run.Follow(ctx, func(e journal.Event) { view.Apply(e); live.Apply(e) })
	live.Close(ctx, err == nil && staysOnScreen(view.Ending))
	return view, err
}
