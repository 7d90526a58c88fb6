package backlog

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"hench/internal/commitmsg"
	"hench/internal/core"
	"hench/internal/shell"
)

// Decision is a Suggestion in the words that the user sees.
type Decision struct {
	Kind    SuggestionKind `json:"kind"`
	Task    core.ItemID    `json:"taskId"`
	Title   string         `json:"title"`
	Text    string         `json:"text"`
	Command string         `json:"command"` // the command that accepts the item or carries out the proposal
}

func (d Decision) String() string {
	return fmt.Sprintf("%q: %s\n  to accept: %s", d.Title, commitmsg.CutAtWord(commitmsg.OneLine(d.Text), 400), d.Command)
}

// Decisions lists the items that agents have filed and the changes that they have proposed.
// A proposal lapses once its task has another status.
// The proposals of the given runs are listed even then, so that the user hears of one whose task ran in the same night.
func (v *View) Decisions(runs ...string) (decisions []Decision) {
	for _, n := range v.index.nodes {
		t := n.Task
		if s := v.filing(t); s != nil {
			decisions = append(decisions, Decision{Filed, t.ID, t.Title, v.describeFiling(t, s), v.updateCommand(t, Change{Status: new(Pending)})})
		}
		for _, s := range v.suggestionsOn(t) {
			current := s.From == t.Status || slices.Contains(runs, s.By.Run)
			if s.Kind == Proposed && current && !t.hasAll(s.Change) {
				decisions = append(decisions, Decision{Proposed, t.ID, t.Title, v.describeProposal(t, s), v.updateCommand(t, s.Change)})
			}
		}
	}
	return decisions
}

func (v *View) describeFiling(t *Task, s *Suggestion) string {
	text := v.describeCaller(s.By) + " filed it, and it does not run until you accept it."
	if t.Description != "" {
		text += "\n" + t.Description
	}
	for _, part := range t.descendants() {
		text += "\n- " + part.Title
	}
	return text
}

func (v *View) describeProposal(t *Task, s Suggestion) string {
	what := "to edit it"
	if s.Change.Status != nil {
		what = "that it be " + string(*s.Change.Status)
	}
	text := fmt.Sprintf("%s proposes %s", v.describeCaller(s.By), what)
	if s.From != t.Status {
		text += fmt.Sprintf(", though it is %s by now", t.Status)
	}
	return text + ". Its reason: " + cmp.Or(s.Reason, "none was given.")
}

func (v *View) describeCaller(by Caller) string {
	switch n := v.index.byID[by.Task]; {
	case n == nil:
		return "An agent"
	case by.Reviewer:
		return fmt.Sprintf("The reviewer of %q", n.Title)
	default:
		return fmt.Sprintf("The agent of %q", n.Title)
	}
}

// updateCommand returns the command that makes a change to t, with --force if the status of t needs it.
func (v *View) updateCommand(t *Task, c Change) string {
	words := append([]string{"task", "update", v.ShortID(t)}, c.flags()...)
	if from := v.Status(t); c.Status != nil && *c.Status != from && !slices.Contains(from.moves(), *c.Status) {
		words = append(words, "--force")
	}
	return v.File().Command(shell.Join(words...))
}

// flags returns the flags of `hench task update` for the fields of a change that an agent can propose.
func (c Change) flags() []string {
	flags := slices.Concat(
		textFlag("--status", c.Status), textFlag("--title", c.Title), textFlag("--priority", c.Priority),
		textFlag("--description", c.Description), listFlag("--tags", c.Tags), listFlag("--blocked-by", c.BlockedBy))
	if c.Criteria == nil {
		return flags
	}
	if len(*c.Criteria) == 0 {
		return append(flags, "--criteria", "")
	}
	for _, criterion := range *c.Criteria {
		flags = append(flags, "--criteria", criterion)
	}
	return flags
}

func textFlag[Text ~string](name string, text *Text) []string {
	if text == nil {
		return nil
	}
	return []string{name, string(*text)}
}

func listFlag[Text ~string](name string, list *[]Text) []string {
	if list == nil {
		return nil
	}
	words := make([]string, len(*list))
	for i, word := range *list {
		words[i] = string(word)
	}
	return []string{name, strings.Join(words, ",")}
}

// hasAll reports whether t already has every value that a change would give it.
func (t *Task) hasAll(c Change) bool {
	return has(t.Status, c.Status) && has(t.Title, c.Title) && has(t.Priority, c.Priority) && has(t.Description, c.Description) &&
		hasList(t.Criteria, c.Criteria) && hasList(t.Tags, c.Tags) && hasList(t.BlockedBy, c.BlockedBy)
}

func has[T comparable](value T, wanted *T) bool { return wanted == nil || *wanted == value }

func hasList[T comparable](list []T, wanted *[]T) bool {
	return wanted == nil || slices.Equal(list, *wanted)
}
