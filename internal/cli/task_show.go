package cli

import (
	"encoding/json"
	"strings"

	"hench/internal/app/exit"
	"hench/internal/app/project"
	"hench/internal/backlog"
	"hench/internal/core"
	"hench/internal/settings"
	"hench/internal/ui"

	"github.com/spf13/cobra"
)

func (a *App) taskShowCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "show ID [folder]",
		Short: "Show one item in full, with its failed attempts",
		Long: "The item may be an epic, a feature, a task or a subtask. " +
			"This prints its text, its children, why it is not ready, and the attempts at it that failed.",
		Example: `  hench task show 7c1e0a52`,
		Args:    cobra.RangeArgs(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			_, v, err := a.openTasks(cmd.Context(), args[1:], project.ReadBacklog)
			if err != nil {
				return err
			}
			t, err := v.Find(args[0])
			if err != nil {
				return exit.Refuse(err)
			}
			if asJSON {
				return a.PrintJSON(detailTask(v, t))
			}
			a.printTask(v, t)
			return nil
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the item as JSON")
	return cmd
}

type taskDetail struct {
	taskSummary
	Description   string                `json:"description"`
	Body          string                `json:"body,omitempty"`
	Criteria      []string              `json:"acceptanceCriteria"`
	FailureReason string                `json:"failureReason,omitempty"`
	Run           json.RawMessage       `json:"run,omitempty"`
	Children      []core.ItemID         `json:"children"`
	Place         backlog.Place         `json:"place"`
	WhyNotReady   string                `json:"whyNotReady,omitempty"`
	History       []backlog.PastAttempt `json:"history"`
}

func detailTask(v *backlog.View, t *backlog.Task) taskDetail {
	children := make([]core.ItemID, len(t.Children))
	for i, child := range t.Children {
		children[i] = child.ID
	}
	return taskDetail{
		taskSummary: summarizeTask(v, t),
		Description: t.Description, Body: t.Body, Criteria: neverNull(t.Criteria), FailureReason: t.FailureReason, Run: t.Run,
		Children: children, Place: t.Place, WhyNotReady: v.WhyNotReady(t), History: neverNull(v.History(t).Attempts),
	}
}

func (a *App) printTask(v *backlog.View, t *backlog.Task) {
	field := func(name, value string) {
		if value != "" {
			a.Printf("%-11s %s\n", name, ui.OneLine(value))
		}
	}
	a.Printf("%s\n\n", ui.OneLine(t.Title))
	field("id", string(t.ID))
	field("level", string(t.Level))
	field("status", string(v.Status(t)))
	field("priority", string(t.Priority))
	if t.Parent != nil {
		field("parent", v.ShortID(t.Parent)+" "+t.Parent.Title)
	}
	field("tags", joinWords(t.Tags))
	field("blocked by", joinWords(t.BlockedBy))
	field("failure", t.FailureReason)
	field("run", string(t.Run))
	if _, err := settings.ParseRunBlock(t.Run); err != nil {
		field("", "a run ignores it: "+err.Error())
	}
	field("file", t.Place.String())

	if why := v.WhyNotReady(t); why != "" {
		a.Printf("\nNot ready: it %s\n", why)
	}
	for _, text := range []string{t.Description, t.Body} {
		text = strings.TrimSpace(text)
		if text != "" {
			a.Printf("\n%s\n", text)
		}
	}

	var children, attempts []string
	for _, child := range t.Children {
		children = append(children, v.ShortID(child)+" "+child.Title+" ("+string(v.Status(child))+")")
	}
	for _, past := range v.History(t).Attempts {
		line := past.Record + " (" + string(past.Outcome) + ") " + past.Summary
		if past.Shelf != "" {
			line += " [shelf: " + past.Shelf + "]"
		}
		attempts = append(attempts, line)
	}
	a.printTaskSection("Acceptance criteria", t.Criteria)
	a.printTaskSection("Children", children)
	a.printTaskSection("Failed attempts (see `hench show ID`)", attempts)
}

func (a *App) printTaskSection(heading string, entries []string) {
	if len(entries) > 0 {
		a.Printf("\n%s\n", heading)
	}
	for _, entry := range entries {
		a.Printf("  - %s\n", ui.OneLine(entry))
	}
}
