package cli

import (
	"hench/internal/app/exit"

	"github.com/spf13/cobra"
)

func (a *App) pauseCommand(on bool, name, short, outcome string) *cobra.Command {
	cmd := &cobra.Command{Use: name + " [folder]", Short: short, Example: "  hench " + name, Args: cobra.MaximumNArgs(1)}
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
