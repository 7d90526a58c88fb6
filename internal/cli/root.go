// Package cli is hench's command line. A command turns its flags into a request, and its result into text and an exit code.
package cli

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"hench/internal/agent/claude"
	"hench/internal/agent/copilot"
	"hench/internal/app/console"
	"hench/internal/app/exit"
	"hench/internal/app/run"
	"hench/internal/engine"
	"hench/internal/goal"
	"hench/internal/proc"
	"hench/internal/settings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// App is what every command shares.
type App struct {
	*console.Console
	Names goal.Names
	Clock engine.Clock
	tasks string // the backlog that --tasks, --issues or --label names
}

// Main runs the command line of the program with the given names, and returns its exit code.
func Main(names goal.Names, clock engine.Clock) int {
	a := NewApp(names, clock)
	if names == goal.Gnhf {
		return a.Execute(a.gnhfCommand())
	}
	return a.Execute(a.rootCommand())
}

// NewApp returns an App on the process's own streams.
// If the process was started as a keeper or as an agent's hook, NewApp does that job and never returns.
func NewApp(names goal.Names, clock engine.Clock) *App {
	copilot.ServeIfHook()
	proc.ServeIfKeeper()
	claude.ServeIfHook()
	return &App{Console: &console.Console{In: os.Stdin, Out: os.Stdout, Err: os.Stderr}, Names: names, Clock: clock}
}

// Execute runs a program's command line, reports its error, and returns its exit code.
func (a *App) Execute(root *cobra.Command) int {
	hideArguments(root)
	err := a.Complete(root).ExecuteContext(context.Background())
	if err != nil && err.Error() != "" {
		a.Notef("%s: %v", root.Name(), err)
	}
	return exit.Code(err)
}

// hideArguments leaves only the subcommand's name in the list of processes,
// so that an agent's `pkill -f vite` does not find `hench goal "speed up the vite build"`.
func hideArguments(root *cobra.Command) {
	shown := 0
	if len(os.Args) > 1 && slices.ContainsFunc(root.Commands(), func(sub *cobra.Command) bool { return sub.Name() == os.Args[1] }) {
		shown = 1
	}
	proc.HideArguments(shown)
}

func (a *App) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "hench",
		Short: "Run coding agents unattended in a git repo",
		Long: "hench gives an agent your tasks, or one objective, a piece at a time. " +
			"It runs your tests on each result, and commits the work that passes. " +
			"To watch that on a sample repo, with no agent and no key, try `hench demo`.",
		Example: `  hench init
  hench task add "Reject expired coupons"
  hench run --loop`,
		Version: Version(),
	}
	addGroup(root, "Everyday commands", a.initCommand(), a.taskCommand(), a.RunCommand(run.Backlog), a.goalCommand(), a.reportCommand(), a.doctorCommand())
	addGroup(root, "While a run is going", a.attachCommand(), a.steerCommand(), a.answerCommand(), a.pauseCommand(), a.resumeCommand(), a.stopCommand())
	addGroup(root, "After a run", a.statusCommand(), a.showCommand(), a.reviseCommand(), a.undoCommand(), a.shelfCommand(), a.usageCommand(), a.cleanCommand())
	addGroup(root, "Planning and settings", a.planCommand(), a.contextCommand(), a.configCommand(), a.templateCommand())
	root.AddCommand(a.demoCommand(), a.MCPCommand())
	AddDetails(root, details)
	return root
}

// gnhfCommand is the goal command as a program of its own.
func (a *App) gnhfCommand() *cobra.Command {
	cmd := a.goalCommand()
	cmd.Use = "gnhf [objective]"
	cmd.Args = cobra.MaximumNArgs(1)
	cmd.Version = Version()
	cmd.Example = strings.ReplaceAll(cmd.Example, "hench goal", "gnhf")
	cmd.CompletionOptions.DisableDefaultCmd = true
	cmd.Flags().BoolP("version", "V", false, "print the version")
	cmd.SetVersionTemplate("{{.Version}}\n")
	AddDetails(cmd, details)
	return cmd
}

// Programs returns the commands of hench and gnhf for generating documentation. The commands have no streams, so they must not be run.
func Programs() (hench, gnhf *cobra.Command) {
	a, g := &App{Names: goal.Hench}, &App{Names: goal.Gnhf}
	return a.Complete(a.rootCommand()), g.Complete(g.gnhfCommand())
}

// Complete adds the version, the help and the handling of wrong usage to a program's root command.
func (a *App) Complete(root *cobra.Command) *cobra.Command {
	if a.Names != goal.Gnhf { // gnhf has no subcommands, and prints a bare version
		root.Version += " (commit " + commit() + ")"
		addCobraCommands(root)
	}
	root.SetHelpFunc(printHelp)
	finish(root)
	return root
}

// finish gives a command and those below it the flag --help-all, and makes each mistake in a command line an error with exit code 2.
func finish(cmd *cobra.Command) {
	cmd.SilenceErrors, cmd.SilenceUsage = true, true
	cmd.SetFlagErrorFunc(flagError)
	addHelpAllFlag(cmd)
	if !cmd.Runnable() {
		cmd.Args = cobra.ArbitraryArgs
		cmd.RunE = helpOrUnknownCommand
	} else if check := cmd.Args; check != nil {
		cmd.Args = func(cmd *cobra.Command, args []string) error {
			if err := check(cmd, args); err != nil {
				return exit.Refusef("%w\nUsage: %s%s", err, cmd.UseLine(), quotingHint(cmd, args))
			}
			return exit.Refuse(errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups()))
		}
	}
	for _, sub := range cmd.Commands() {
		finish(sub)
	}
}

// quotingHint returns advice if the command got more arguments than it takes, which most often means that text lacks its quotes.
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
		return exit.Refusef("unknown command %q\nDid you mean `%s %s`?", args[0], cmd.CommandPath(), near[0])
	}
	return exit.Refusef("unknown command %q\nSee `%s --help`.", args[0], cmd.CommandPath())
}

func flagError(cmd *cobra.Command, err error) error {
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok && unknown.GetSpecifiedShortnames() == "" {
		var names []string
		cmd.Flags().VisitAll(func(f *pflag.Flag) {
			if !f.Hidden {
				names = append(names, f.Name)
			}
		})
		if near := settings.Nearest(unknown.GetSpecifiedName(), names); near != "" {
			return exit.Refusef("%w\nDid you mean --%s?", err, near)
		}
	}
	return exit.Refusef("%w\nSee `%s --help`.", err, cmd.CommandPath())
}
