package cli

import (
	"hench/internal/app/exit"
	"hench/internal/app/project"
	"hench/internal/backlog"

	"github.com/spf13/cobra"
)

func (a *App) taskUpdateCommand() *cobra.Command {
	var (
		fields                                          taskFields
		status                                          backlog.Status
		title, reason, resolutionType, resolutionDetail string
		force, asJSON                                   bool
	)
	cmd := &cobra.Command{
		Use:        "update ID [folder]",
		SuggestFor: []string{"rm", "remove", "delete", "cancel", "close", "done", "edit"},
		Short:      "Change an item's status or fields",
		Long: "A list that you give replaces the old one, and an empty value clears it. " +
			"The status \"deleted\" removes the item and all that is under it. " +
			"If a run is working on the task, \"--status completed\" takes effect only once the gate has passed.",
		Example: `  hench task update 7c1e0a52 --status deferred`,
		Args:    cobra.RangeArgs(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			flags, task := cmd.Flags(), fields.task()
			block, err := givenRunBlock(flags)
			if err != nil {
				return err
			}
			change := backlog.Change{
				Status:           ifGiven(flags, "status", status),
				Title:            ifGiven(flags, "title", title),
				Priority:         ifGiven(flags, "priority", task.Priority),
				Description:      ifGiven(flags, "description", task.Description),
				Criteria:         ifGiven(flags, "criteria", task.Criteria),
				Tags:             ifGiven(flags, "tags", task.Tags),
				BlockedBy:        ifGiven(flags, "blocked-by", task.BlockedBy),
				FailureReason:    ifGiven(flags, "reason", reason),
				ResolutionType:   ifGiven(flags, "resolution-type", resolutionType),
				ResolutionDetail: ifGiven(flags, "resolution-detail", resolutionDetail),
				Run:              ifGiven(flags, "run", block),
			}
			if change == (backlog.Change{}) {
				return exit.Refusef("nothing to change\nGive a flag such as --status; see `%s --help`.", cmd.CommandPath())
			}
			b, _, err := a.openTasks(cmd.Context(), args[1:], project.WriteBacklog)
			if err != nil {
				return err
			}
			updated, err := b.Update(backlog.UpdateRequest{
				Ref: args[0], Change: change, Force: force, ByAgent: inRun(),
			})
			if err != nil {
				return refuseRequest(err)
			}
			if updated.Advice != "" {
				a.Warn(updated.Advice)
			}
			if asJSON {
				return a.PrintJSON(updated)
			}
			a.printUpdated(updated)
			return nil
		},
	}
	flags := cmd.Flags()
	fields.register(flags)
	addRunBlockFlag(flags)
	taskWordFlag(flags, &status, "status", backlog.Statuses())
	flags.BoolVar(&force, "force", false, "allow any change of status, such as from completed to pending")
	flags.StringVar(&title, "title", "", "the new title")
	flags.StringVar(&reason, "reason", "", "why the task failed or cannot go on; the next brief quotes it")
	taskWordFlag(flags, &resolutionType, "resolution-type", backlog.Resolutions())
	flags.StringVar(&resolutionDetail, "resolution-detail", "", "how the task was resolved")
	flags.BoolVar(&asJSON, "json", false, "print the outcome as JSON")
	return cmd
}

func (a *App) printUpdated(u backlog.Updated) {
	switch {
	case u.Proposed:
		a.Printf("%q: %s\n", u.Title, backlog.ProposedNotice)
	case u.Held:
		a.Printf("Completion of %q is held: the run completes it once the gate has passed.\n", u.Title)
	case u.Status != u.Previous:
		a.Printf("%q: %s → %s\n", u.Title, u.Previous, u.Status)
	default:
		a.Printf("Updated %q.\n", u.Title)
	}
	if len(u.AutoCompleted) > 0 {
		a.Printf("Completed with it: %s\n", joinWords(u.AutoCompleted))
	}
}
