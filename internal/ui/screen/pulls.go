package screen

import (
	"cmp"
	"fmt"
	"slices"

	"hench/internal/journal"
	"hench/internal/ui"
)

const maxPullNeeds = 3

// pullNeeds lists the first few pull requests that need the user, and the
// latest stuck task that a reply would restart.
func (f frame) pullNeeds() []line {
	var lines []line
	needUser, _ := ui.SortPulls(f.Pulls)
	for _, p := range needUser[:min(len(needUser), maxPullNeeds)] {
		lines = append(lines, line{text: clean(ui.PullName(p.Pull) + " " + ui.Clip(p.Title, f.valueWidth()/3) + ": " + p.NeedsUser), rank: useful})
		if p.URL != "" {
			lines = append(lines, line{text: faint.paint(clean(p.URL)), rank: detail})
		}
	}
	if len(needUser) > maxPullNeeds {
		lines = append(lines, line{text: faint.paint(fmt.Sprintf("and %d more", len(needUser)-maxPullNeeds)), rank: useful})
	}
	for _, stuck := range f.Stuck[max(len(f.Stuck)-1, 0):] {
		if how := ui.HowToReply(stuck.ID, &f.Reading); how != "" && !f.PullOf(stuck.ID).InReview() {
			lines = append(lines, line{text: clean(ui.Clip(stuck.Title, f.valueWidth()/2) + " is stuck: " + how), rank: useful})
		}
	}
	return f.labelled("for you", yellow, lines...)
}

// pulls lists the pull requests that have changed last, the newest first.
func (f frame) pulls() []line {
	if len(f.Pulls) == 0 {
		return f.labelled("pulls", faint, line{text: faint.paint("none yet"), rank: detail})
	}
	count := ui.CountPulls(f.Pulls)
	if f.ToReadCount > 0 {
		count += yellow.paint(", " + ui.Plural(f.ToReadCount, "commit") + " for you to read")
	}
	lines := []line{{text: count, rank: useful}}
	r := spacing
	for _, p := range slices.Backward(f.Pulls[max(len(f.Pulls)-maxCommits, 0):]) {
		lines = append(lines, line{text: f.pull(p), rank: r})
		r = extra
	}
	return f.labelled("pulls", faint, lines...)
}

// pull shows one pull request. It includes the address only if the whole of it
// fits beside the title.
func (f frame) pull(p journal.TaskPull) string {
	const titleRoom = 20
	state := ui.PullState(p.State)
	text := faint.paint(clean(ui.PullName(p.Pull))) + " " + clean(p.Title)
	return spread(text, faint.paint(firstFit(f.valueWidth()-titleRoom, clean(state+" "+cmp.Or(p.URL, p.Issue)), state)), f.valueWidth())
}
