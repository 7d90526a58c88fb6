// Package cli is hench's command line. Each command parses, resolves, wires up and prints.
package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"hench/internal/engine"
	"hench/internal/goal"
	"hench/internal/proc"
	"hench/internal/settings"
)

// app is what every command shares.
type app struct {
	names          goal.Names
	clock          engine.Clock
	stdin          io.Reader
	stdout, stderr io.Writer
	tasks          string // what --tasks names
}

// Main runs the command line of the program with the given names, and returns its exit code.
func Main(names goal.Names, clock engine.Clock) int {
	a := newApp(names, clock)
	if names == goal.Gnhf {
		return a.execute(a.gnhfCommand())
	}
	return a.execute(a.rootCommand())
}

func newApp(names goal.Names, clock engine.Clock) *app {
	proc.ServeIfKeeper()
	return &app{names: names, clock: clock, stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}
}

func (a *app) execute(root *cobra.Command) int {
	err := a.complete(root).ExecuteContext(context.Background())
	if err != nil && err.Error() != "" {
		a.notef("%s: %v", root.Name(), err)
	}
	return exitCode(err)
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "hench",
		Short: "Run coding agents unattended in a git repo",
		Example: `  hench init
  hench task add "Reject expired coupons"
  hench run --loop`,
		Version: version(),
	}
	root.AddCommand(a.initCommand(), a.taskCommand(), a.runCommand((*session).runBacklog), a.goalCommand(), a.contextCommand(), a.doctorCommand(), a.statusCommand(), a.showCommand(), a.shelfCommand(), a.demoCommand())
	root.AddCommand(a.configCommand(), a.templateCommand(), a.usageCommand())
	root.AddCommand(a.planCommand(), a.mcpCommand(), a.answerCommand(), a.undoCommand())
	root.AddCommand(a.cleanCommand())
	root.AddCommand(a.controlCommands()...)
	root.AddCommand(a.reportCommand())
	return root
}

// gnhfCommand is the goal command as a program of its own.
func (a *app) gnhfCommand() *cobra.Command {
	cmd := a.goalCommand()
	cmd.Use, cmd.Args, cmd.Version = "gnhf [objective]", cobra.MaximumNArgs(1), version()
	cmd.Example = strings.ReplaceAll(cmd.Example, "hench goal", "gnhf")
	cmd.CompletionOptions.DisableDefaultCmd = true
	cmd.Flags().BoolP("version", "V", false, "print the version")
	cmd.SetVersionTemplate("{{.Version}}\n")
	return cmd
}

// Programs returns the commands of hench, gnhf and hench-fleet as their users see them, to be described and not run.
func Programs() (hench, gnhf, fleet *cobra.Command) {
	a, g := &app{names: goal.Hench}, &app{names: goal.Gnhf}
	return a.complete(a.rootCommand()), g.complete(g.gnhfCommand()), a.complete(a.fleetCommand(nil))
}

// complete gives a program what every program has.
func (a *app) complete(root *cobra.Command) *cobra.Command {
	if a.names != goal.Gnhf { // gnhf has no subcommands, and prints a bare version
		root.Version += " (commit " + commit() + ")"
		addCobraCommands(root)
	}
	finish(root)
	return root
}

// finish puts the examples first, and gives every mistake in a command line exit code 2 and a suggestion.
func finish(cmd *cobra.Command) {
	cmd.SilenceErrors, cmd.SilenceUsage = true, true
	cmd.SetFlagErrorFunc(flagError)
	if cmd.Example != "" { // help opens with it
		cmd.Long, cmd.Example = cmd.Example+"\n\n"+cmd.Short+".\n"+cmd.Long, ""
	}
	if !cmd.Runnable() {
		cmd.Args, cmd.RunE = cobra.ArbitraryArgs, helpOrUnknownCommand
	} else if check := cmd.Args; check != nil {
		cmd.Args = func(cmd *cobra.Command, args []string) error {
			if err := check(cmd, args); err != nil {
				return refusef("%w\nUsage: %s%s", err, cmd.UseLine(), quotingHint(cmd, args))
			}
			return refuse(errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups()))
		}
	}
	for _, sub := range cmd.Commands() {
		finish(sub)
	}
}

// quotingHint is for more words than the command has places for, which are most often text without its quotes.
func quotingHint(cmd *cobra.Command, args []string) string {
	if places := len(strings.Fields(cmd.Use)) - 1; places > 0 && len(args) > places {
		return "\nPut quotes around text with spaces."
	}
	return ""
}

func helpOrUnknownCommand(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return cmd.Help()
	}
	cmd.SuggestionsMinimumDistance = 2
	if near := cmd.SuggestionsFor(args[0]); len(near) > 0 {
		return refusef("unknown command %q\nDid you mean `%s %s`?", args[0], cmd.CommandPath(), near[0])
	}
	return refusef("unknown command %q\nSee `%s --help`.", args[0], cmd.CommandPath())
}

func flagError(cmd *cobra.Command, err error) error {
	if name, unknown := strings.CutPrefix(err.Error(), "unknown flag: --"); unknown {
		var names []string
		cmd.Flags().VisitAll(func(f *pflag.Flag) { names = append(names, f.Name) })
		if near := settings.Nearest(name, names); near != "" {
			return refusef("%w\nDid you mean --%s?", err, near)
		}
	}
	return refusef("%w\nSee `%s --help`.", err, cmd.CommandPath())
}
