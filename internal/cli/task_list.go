package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"hench/internal/app/exit"
	"hench/internal/app/project"
	"hench/internal/backlog"
	"hench/internal/core"
	"hench/internal/ui"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func (a *App) taskListCommand() *cobra.Command {
	var (
		scope    taskScope
		statuses []string
		asJSON   bool
	)
	cmd := &cobra.Command{
		Use:     "list [folder]",
		Short:   "List the tasks, those that are ready first",
		Long:    "The ready tasks come in the order in which a run would take them now. Subtasks are listed too.",
		Example: `  hench task list --status pending --tags api`,
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			wanted := nonBlank[backlog.Status](statuses)
			for _, status := range wanted {
				if !slices.Contains(backlog.Statuses(), status) {
					return exit.Refusef("unknown status %q; use one of %s", status, joinWords(backlog.Statuses()))
				}
			}
			_, v, err := a.openTasks(cmd.Context(), args, project.ReadBacklog)
			if err != nil {
				return err
			}
			filter, err := scope.filter(v)
			if err != nil {
				return err
			}
			tasks := slices.DeleteFunc(v.Units(filter), func(t *backlog.Task) bool {
				return len(wanted) > 0 && !slices.Contains(wanted, v.Status(t))
			})
			if len(tasks) == 0 && len(v.Units(backlog.Filter{})) > 0 && !asJSON {
				a.Notef("No task matches.")
				return nil
			}
			if !asJSON {
				return a.printTaskTable(v, tasks)
			}
			summaries := make([]taskSummary, len(tasks))
			for i, t := range tasks {
				summaries[i] = summarizeTask(v, t)
			}
			return a.PrintJSON(summaries)
		},
	}
	scope.register(cmd.Flags())
	cmd.Flags().StringSliceVar(&statuses, "status", nil, "only tasks with one of these `statuses`")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print a JSON array")
	return cmd
}

func (a *App) printTaskTable(v *backlog.View, tasks []*backlog.Task) error {
	if len(tasks) == 0 && v.File().IsIssues() {
		a.Notef("No open issue has the label %q.", core.LabelOf(v.File().Name))
		return nil
	} else if len(tasks) == 0 {
		a.Notef("No tasks. Add one with `hench task add \"what to do\"`.")
		return nil
	}
	var reasons strings.Builder // why each task that needs the user is not ready
	rows := [][]string{{"ID", "STATUS", "PRIORITY", "TITLE"}}
	for _, t := range tasks {
		status, needsUser := listedStatus(v, t)
		if needsUser {
			fmt.Fprintf(&reasons, "%q %s\n", t.Title, v.WhyNotReady(t))
		}
		rows = append(rows, []string{ui.OneLine(v.ShortID(t)), status, string(t.Priority), ui.OneLine(t.Title)})
	}
	err := a.PrintTable(rows)
	if reasons.Len() > 0 {
		a.Printf("\n%s", &reasons)
	}
	return err
}

// listedStatus returns a task's status with what holds it up, and reports whether the list should explain that.
func listedStatus(v *backlog.View, t *backlog.Task) (text string, needsUser bool) {
	status := string(v.Status(t))
	switch pull := v.Pull(t); {
	case t.Status.Closed():
		return status, false
	case pull.State == backlog.InReview && pull.Number != 0:
		return fmt.Sprintf("in review (#%d)", pull.Number), false
	case pull.State != "" || t.Withheld != "":
		return status + " (" + cmp.Or(string(pull.State), "withheld") + ")", true
	case v.Question(t) != nil:
		return status + " (question)", true
	case v.Declined(t) != nil:
		return status + " (declined)", true
	case v.AwaitsAcceptance(t):
		return status + " (filed)", true
	case v.Stuck(t):
		return status + " (stuck)", false
	case v.File().IsIssues() && len(t.BlockedBy) > 0:
		return fmt.Sprintf("%s (after #%s)", status, t.BlockedBy[0]), false
	case v.Status(t) == backlog.Pending && !v.IsReady(t):
		return status + " (waiting)", false
	default:
		return status, false
	}
}

// taskScope holds the flags that narrow list and next.
type taskScope struct {
	epic string
	tags []string
}

func (s *taskScope) register(flags *pflag.FlagSet) {
	flags.StringVar(&s.epic, "epic", "", "only tasks of the epic with this id or title")
	flags.StringSliceVar(&s.tags, "tags", nil, "only tasks with one of these `tags`")
}

func (s *taskScope) filter(v *backlog.View) (backlog.Filter, error) {
	filter, err := v.Filter(s.epic, nonBlank[string](s.tags))
	return filter, exit.Refuse(err)
}

// taskSummary is a task in JSON output.
type taskSummary struct {
	ID        core.ItemID       `json:"id"`
	Title     string            `json:"title"`
	Status    backlog.Status    `json:"status"` // a task that waits for another is pending, and a claimed one is in progress
	Priority  backlog.Priority  `json:"priority"`
	Level     backlog.Level     `json:"level"`
	Parent    *core.ItemID      `json:"parent"` // the parent's id
	Tags      []string          `json:"tags"`
	BlockedBy []core.ItemID     `json:"blockedBy"` // the ids of the items that must be completed first
	Ready     bool              `json:"ready"`     // a run may take the task now
	Attempts  int               `json:"attempts"`  // the number of failed attempts in a row
	Stuck     bool              `json:"stuck"`     // Attempts has reached the limit
	Declined  *backlog.Decline  `json:"declined,omitempty"`
	Question  *backlog.Question `json:"question,omitempty"` // the question that awaits an answer
	Pull      backlog.Pull      `json:"pullRequest,omitzero"`
	Withheld  string            `json:"withheld,omitempty"` // why no run may take this issue
}

func summarizeTask(v *backlog.View, t *backlog.Task) taskSummary {
	summary := taskSummary{
		ID: t.ID, Title: t.Title, Status: v.Status(t), Priority: t.Priority, Level: t.Level,
		Tags: neverNull(t.Tags), BlockedBy: neverNull(t.BlockedBy),
		Ready: v.IsReady(t), Attempts: v.History(t).Failures, Stuck: v.Stuck(t), Declined: v.Declined(t), Question: v.Question(t),
		Pull: v.Pull(t), Withheld: t.Withheld,
	}
	if t.Parent != nil {
		summary.Parent = &t.Parent.ID
	}
	return summary
}
