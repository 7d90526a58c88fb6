package cli

import (
	"hench/internal/app/exit"

	"github.com/spf13/cobra"
)

func (a *App) pauseCommand() *cobra.Command {
	return a.setsPause(true, "is paused. Attempts under way will finish; `hench resume` goes on.", &cobra.Command{
		Use:     "pause [folder]",
		Short:   "Let the attempts under way finish, and start no more for now",
		Long:    "The attempts under way may still land. The caps on time go on counting. `hench resume` ends the pause.",
		Example: "  hench pause",
	})
}

func (a *App) resumeCommand() *cobra.Command {
	return a.setsPause(false, "goes on.", &cobra.Command{
		Use:     "resume [folder]",
		Short:   "Go on with a run that is paused",
		Long:    "This command ends a pause. To go on after a run has ended, give the command that started it again.",
		Example: "  hench resume",
	})
}

// setsPause makes cmd pause or resume a run, and then print the outcome after the run's id.
func (a *App) setsPause(on bool, outcome string, cmd *cobra.Command) *cobra.Command {
	cmd.Args = cobra.MaximumNArgs(1)
	t := a.newTarget(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		run, err := t.find(cmd.Context(), args)
		if err == nil {
			err = run.Pause(on)
		}
		if err != nil {
			return exit.Refuse(err)
		}
		return t.await(cmd.Context(), run, run.AwaitAnswer, outcome)
	}
	return cmd
}
