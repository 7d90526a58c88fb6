package ui

import (
	"fmt"

	"hench/internal/journal"
)

// DescribePull says in one line where a task's pull request stands.
func DescribePull(title string, p journal.Pull) string {
	text := fmt.Sprintf("pull request #%d, %s: %s", p.Number, p.State, Clip(title, 72))
	if p.Number == 0 {
		text = fmt.Sprintf("the branch %s has no pull request yet: %s", p.Branch, Clip(title, 72))
	}
	if p.News != "" {
		text += "; " + p.News
	}
	if p.NeedsUser != "" {
		text += "; needs you: " + p.NeedsUser
	}
	return OneLine(text + " " + p.URL)
}
