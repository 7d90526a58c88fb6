package engine

import (
	"fmt"
	"os"
	"strings"

	"hench/internal/slot"
)

// leftOutNote tells a repair which of the agent's files the work lacks, since the gate may have failed for want of one.
func (r *Run) leftOutNote(p *Progress) string {
	if len(p.Record.LeftOut) == 0 {
		return ""
	}
	var list strings.Builder
	for _, left := range p.Record.LeftOut {
		fmt.Fprintf(&list, "- %s (%s)\n", left.Path, left.Why)
	}
	note := "\n\nThese were left out of the work, so no commit has them:\n" + clip(list.String(), 2000) +
		"\nThe gate does not get new files that git ignores. If the work needs one, change .gitignore so that it is not ignored, " +
		"or move it to a path that is not, and write it again."
	dir := slot.SavedDir(r.Repo, p.Attempt.ID)
	if _, err := os.Stat(dir); err == nil {
		note += " Copies are in " + dir
	}
	return note
}
