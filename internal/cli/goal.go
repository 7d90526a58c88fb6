package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"hench/internal/app/agents"
	"hench/internal/app/console"
	"hench/internal/app/exit"
	"hench/internal/app/run"
	"hench/internal/goal"
	"hench/internal/proc"
	"hench/internal/settings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

const maxObjective = 8 << 20

func (a *App) goalCommand() *cobra.Command {
	var req run.GoalRequest
	var metric func() run.MetricChange
	var stopWhen string
	var mock bool
	var meteors uint8
	cmd := &cobra.Command{
		Use:   "goal [objective] [folder]",
		Short: "Work toward one objective, one commit per good step",
		Long: "The agent is asked again and again for the next small step, and each good step becomes a commit on a new branch. " +
			"The agent may run any command with your rights, and the sandbox confines only its writes. With no cap, the run ends after 12 hours. " +
			"On the run's branch, give no objective to go on with it.",
		Example: `  hench goal "make the importer faster"
  hench goal "port the tests to vitest" --stop-when "no test uses jest" --worktree
  hench goal "speed up the parser" --metric ./bench.sh --minimize --target 250
  hench goal < objective.md
  hench goal --max-iterations 40      # on the run's branch: go on with it`,
		Args: cobra.MaximumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			if meteors > 5 {
				return exit.Refusef("--meteor-frequency must be from 0 to 5")
			}
			if req.CurrentBranch && cmd.Flags().Lookup("worktree").Value.String() == "true" {
				return exit.Refusef("--current-branch and --worktree contradict each other; give one of them")
			}
			if mock {
				return a.mockGoal(cmd.Context(), cmd.Flags())
			}
			req.StopWhen = ifGiven(cmd.Flags(), "stop-when", stopWhen)
			req.Metric = metric()
			err := a.goal(cmd, args, req)
			switch {
			case !errors.Is(err, goal.ErrNoObjective):
				return err
			case len(args) > 0 && args[0] == "": // as from a shell variable that is not set
				return exit.Refusef("the objective is empty, and there is no run on this branch to go on with\nSay what to do, in quotes.")
			case len(args) > 0 || cmd.Flags().NFlag() > 0:
				return exit.Refusef("no objective was given, and there is no run on this branch to go on with\nSay what to do, in quotes: %s \"make the importer faster\"", cmd.CommandPath())
			default:
				return cmd.Help()
			}
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&stopWhen, "stop-when", "", "end when the agent says that this `condition` holds")
	flags.BoolVar(&req.CurrentBranch, "current-branch", false, "commit to the branch that is checked out, not to a new one")
	flags.BoolVar(&req.JSON, "json", false, "print the summary as JSON")
	flags.BoolVar(&mock, "mock", false, "show the screen with a scripted agent, in a temporary repo")
	flags.Uint8Var(&meteors, "meteor-frequency", 3, "has no effect; gnhf has this flag")
	metric = addMetricFlags(flags)
	settings.AddFlags(flags, goalDefaults())
	HideFlags(cmd, "meteor-frequency", "parallel", "gate-jobs", "gate-each") // each step builds on the one before
	return a.detachable(cmd)
}

// addMetricFlags defines the flags of a goal's metric, and returns the function that reads them.
func addMetricFlags(flags *pflag.FlagSet) func() run.MetricChange {
	var command, target string
	var minimize, maximize bool
	var files []string
	flags.StringVar(&command, "metric", "", "keep only the steps that improve the score, which is the last number that this `command` prints")
	flags.BoolVar(&minimize, "minimize", false, "a lower score is better")
	flags.BoolVar(&maximize, "maximize", false, "a higher score is better")
	flags.StringVar(&target, "target", "", "end once the score reaches this `number`")
	flags.StringSliceVar(&files, "metric-files", nil, "the `paths` of the files that take the score, which no step may change; by default hench guesses them")
	return func() run.MetricChange {
		return run.MetricChange{
			Command: ifGiven(flags, "metric", command), Target: ifGiven(flags, "target", target),
			Minimize: minimize, Maximize: maximize, Files: ifGiven(flags, "metric-files", files),
		}
	}
}

func goalDefaults() *settings.Settings {
	s := settings.Defaults()
	s.Gate = "auto"
	return s
}

func (a *App) goal(cmd *cobra.Command, args []string, req run.GoalRequest) error {
	if len(args) == 1 && args[0] == "." && a.Names == goal.Hench {
		args = []string{"", "."}
	}
	set := goalDefaults()
	if err := a.LoadUserSettings(set, cmd.Flags()); err != nil {
		return err
	}
	objective, err := a.readObjective(args)
	if err != nil {
		return exit.Refuse(err)
	}
	p, err := a.openRepoProject(cmd.Context(), args[min(len(args), 1):])
	if err != nil {
		return err
	}
	s, err := a.setUp(p, set, cmd.Flags(), agents.Goal)
	if err != nil {
		return err
	}
	defer s.Close()
	req.Objective = objective
	return a.runGoal(cmd.Context(), s, req)
}

func (a *App) runGoal(ctx context.Context, s *run.Setup, req run.GoalRequest) error {
	result, err := run.Goal(ctx, s, req)
	if err != nil {
		return err
	}
	return a.PrintResult(result, req.JSON)
}

// readObjective returns the first argument unchanged, or else standard input without the white space around it.
func (a *App) readObjective(args []string) (string, error) {
	if len(args) > 0 && args[0] != "" {
		if strings.TrimSpace(args[0]) == "" {
			return "", errors.New("the objective is blank\nSay what to work toward, or give no argument to resume a run.")
		}
		return args[0], nil
	}
	if _, relayed := a.In.(proc.RelayedTerminal); relayed || console.IsTerminal(a.In) {
		return "", nil
	}
	data, err := io.ReadAll(io.LimitReader(a.In, maxObjective+1))
	if len(data) > maxObjective {
		return "", fmt.Errorf("the objective on standard input is over %d MiB\nPut the details in a file, and name that in the objective.", maxObjective>>20)
	}
	return strings.TrimSpace(settings.DecodeText(data)), err
}
