package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"hench/internal/goal"
	"hench/internal/journal"
	"hench/internal/settings"
	"hench/internal/ui"
)

const (
	// uncappedGoalTime ends a goal that was given no cap of any kind.
	uncappedGoalTime = 12 * time.Hour
	maxObjective     = 8 << 20
)

// goalFlags are the flags of `hench goal` that are not settings.
type goalFlags struct {
	stopWhen      *string // nil keeps a resumed run's
	currentBranch bool
	asJSON        bool
	metric        *metricFlags
}

func (a *app) goalCommand() *cobra.Command {
	var f goalFlags
	var stopWhen string
	var mock bool
	var meteors uint8
	cmd := &cobra.Command{
		Use:   "goal [objective] [folder]",
		Short: "Work toward one objective, one commit per good step",
		Example: `  hench goal "make the importer faster"
  hench goal "port the tests to vitest" --stop-when "no test uses jest" --worktree
  hench goal "speed up the parser" --metric ./bench.sh --minimize --target 250
  hench goal < objective.md
  hench goal --max-iterations 40      # on the run's branch: go on with it`,
		Args: cobra.MaximumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			if meteors > 5 {
				return refusef("--meteor-frequency must be from 0 to 5")
			}
			if f.currentBranch && cmd.Flags().Lookup("worktree").Value.String() == "true" {
				return refusef("--current-branch and --worktree contradict each other; give one of them")
			}
			if mock {
				return a.mockGoal(cmd.Context(), cmd.Flags())
			}
			if cmd.Flags().Changed("stop-when") {
				f.stopWhen = &stopWhen
			}
			err := a.goal(cmd, args, f)
			if errors.Is(err, goal.ErrNoObjective) && len(args) > 0 && args[0] == "" { // as from a variable that is not set
				return refusef("the objective is empty, and there is no run on this branch to go on with\nSay what to do, in quotes.")
			} else if errors.Is(err, goal.ErrNoObjective) {
				return cmd.Help()
			}
			return err
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&stopWhen, "stop-when", "", "end when the agent says that this `condition` holds; \"\" clears a stored one")
	flags.BoolVar(&f.currentBranch, "current-branch", false, "commit to the branch that is checked out, not to a new one")
	flags.BoolVar(&f.asJSON, "json", false, "print the summary as JSON")
	flags.BoolVar(&mock, "mock", false, "show the screen with a scripted agent, in a temporary repo")
	flags.Uint8Var(&meteors, "meteor-frequency", 3, "accepted for gnhf's sake; it has no effect")
	_ = flags.MarkHidden("meteor-frequency") // it has just been defined
	f.metric = addMetricFlags(flags)
	settings.AddFlags(flags, goalDefaults())
	return a.detachable(cmd)
}

func goalDefaults() *settings.Settings {
	s := settings.Defaults()
	s.Gate = "auto"
	return s
}

func (a *app) goal(cmd *cobra.Command, args []string, f goalFlags) error {
	if len(args) == 1 && args[0] == "." && a.names == goal.Hench {
		args = []string{"", "."}
	}
	set := goalDefaults()
	if err := a.loadUserSettings(set, cmd.Flags()); err != nil {
		return err
	}
	objective, err := a.readObjective(args)
	if err != nil {
		return refuse(err)
	}
	p, err := a.openRepoProject(cmd.Context(), args[min(len(args), 1):])
	if err != nil {
		return err
	}
	s, err := a.newSession(p, set, cmd.Flags())
	if err != nil {
		return err
	}
	if err := refuseParallel(set); err != nil {
		return err
	}
	defer s.close()
	return s.runGoal(cmd.Context(), objective, f)
}

// readObjective takes the argument as it is, or else standard input, trimmed.
func (a *app) readObjective(args []string) (string, error) {
	if len(args) > 0 && args[0] != "" {
		if strings.TrimSpace(args[0]) == "" {
			return "", errors.New("the objective is blank\nSay what to work toward, or give no argument to resume a run.")
		}
		return args[0], nil
	}
	if isTerminal(a.stdin) {
		return "", nil
	}
	data, err := io.ReadAll(io.LimitReader(a.stdin, maxObjective+1))
	if len(data) > maxObjective {
		return "", fmt.Errorf("the objective on standard input is over %d MiB\nPut the details in a file, and name that in the objective.", maxObjective>>20)
	}
	return strings.TrimSpace(settings.DecodeText(data)), err
}

func (s *session) runGoal(ctx context.Context, objective string, f goalFlags) error {
	s.asJSON, s.isGoal = f.asJSON, true
	folder, err := s.openGoal(ctx, objective, f)
	if folder == nil {
		return refuse(err)
	}
	if f.stopWhen != nil {
		if err := folder.SetStopWhen(*f.stopWhen); err != nil {
			return refuse(err)
		}
	}
	if q := folder.OpenQuestion(); q != nil {
		return refusef("this run waits for the answer to a question:\n%s", howToAnswer(q))
	}
	if m := folder.Metric(); m != nil {
		s.run.Metric, s.state.Policy.Metric = m.ForEngine(), true
	}

	s.start.Objective, s.firstStep = folder.Title(), folder.Steps
	source := goal.NewSource(folder)
	s.run.Source, source.Guide = source, s.goalGuide(ctx)
	s.run.Origin.Goal, s.run.Origin.Journal = folder.Dir, folder.Journal()
	s.keepWorktree = folder.IsPending
	// An item is the next good step, so one that is stuck is a run of failures.
	policy := &s.state.Policy
	policy.Steps, policy.MaxAttempts, policy.MaxStuck = true, s.settings.MaxConsecutiveFailures, 1
	policy.Backoff, policy.MaxBackoff = time.Minute, 24*time.Hour
	if policy.MaxCalls != nil {
		policy.MaxCalls = new(*policy.MaxCalls - folder.Steps)
	}
	if policy.MaxCalls == nil && policy.MaxTokens == nil && policy.MaxCost == nil && s.settings.MaxTime == nil && s.settings.Until == nil {
		s.run.Limits.Run = uncappedGoalTime
		s.opening = append(s.opening, journal.Event{Kind: journal.Notice, Text: "With no cap, this run ends after 12 hours; --max-time 0 lifts that."})
		s.endAtPlateau()
	}
	return s.drive(ctx, s.run.Drive, func() []ui.Row { return s.goalRows(ctx, folder) })
}

// goalRows tells where the whole run stands, over all the times that it has been resumed.
func (s *session) goalRows(ctx context.Context, folder *goal.Folder) []ui.Row {
	folder.Relink()
	files, tip, pullRequest := s.project.layout.Abs(folder.Shown), "HEAD", "gh pr create"
	if w := s.worktree; w != nil { // the user reads this in another checkout
		tip = string(s.run.Workspace.Branch())
		pullRequest += " --head " + tip
		if w.base == s.run.Workspace.Tip() {
			files = folder.Dir // the link may go with the worktree
		}
	}
	rows := []ui.Row{ui.Line("iterations", "%d in all", folder.Steps)}
	if stats, err := s.project.repo.Stats(ctx, folder.Base, s.run.Workspace.Tip()); err == nil {
		rows = append(rows,
			ui.Line("branch diff", "%s, +%d -%d", ui.Plural(stats.Commits, "commit"), stats.Inserted, stats.Removed),
			ui.Line("files", "%d added, %d updated, %d deleted", stats.Added, stats.Updated, stats.Deleted))
	}
	if folder.AwaitsRepair() {
		rows = append(rows, ui.Line("repair", "uncommitted work is on the shelf; resuming the run takes it up again"))
	}
	if m := s.run.Metric; m != nil && m.Scored() {
		rows = append(rows, ui.Line("score", "%.6g, from %.6g", m.Best(), m.First()))
	}
	if q := folder.OpenQuestion(); q != nil {
		rows = append(rows, ui.Line("question", "%s", howToAnswer(q)))
	}
	span := fmt.Sprintf("%.12s..%s", folder.Base, tip)
	return append(rows,
		ui.Line("notes", "%s", filepath.Join(files, "notes.md")),
		ui.Line("log", "%s", filepath.Join(files, filepath.Base(folder.Journal()))),
		ui.Line("next", "git log --oneline %s\ngit diff --stat %[1]s\n%[2]s", span, pullRequest))
}
