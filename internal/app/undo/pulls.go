package undo

import (
	"slices"
	"strings"

	"hench/internal/app/exit"
	"hench/internal/app/project"
	"hench/internal/backlog"
	"hench/internal/core"
	"hench/internal/journal"
	"hench/internal/ui"
)

// refuseIfPull returns the error for a ref whose work went to a pull request, and so has not landed.
// It returns nil for any other ref.
func refuseIfPull(p *project.Project, ref string) error {
	backlogs := []string{p.Tasks}
	if p.Tasks == "" {
		backlogs = append(backlogs, core.IssuesWith(core.DefaultLabel))
	}
	if record := recordNamed(p, ref); record != nil {
		var run journal.Reading
		for event := range journal.ReadFrom(p.JournalPath(record.RunID), 0) {
			if run.Apply(event); event.Kind == journal.LoopStart {
				break
			}
		}
		if run.PullRequests {
			ref = string(record.TaskID)
			backlogs = []string{run.TaskFile}
		}
	}
	for _, name := range backlogs {
		with := p.Clone()
		with.Tasks = name
		_, v, err := with.ViewBacklog(project.ReadBacklog, func(string) {})
		if err != nil {
			continue
		}
		t := v.FindInReview(ref)
		if t == nil {
			t, _ = v.Find(ref)
		}
		if t != nil {
			return refusal(t, v.Pull(t), name)
		}
	}
	return nil
}

// recordNamed returns the attempt whose id or commit starts with ref, or nil.
func recordNamed(p *project.Project, ref string) *journal.Record {
	const shortest = 4 // git's shortest abbreviation of a hash
	if len(ref) < shortest {
		return nil
	}
	records, _ := p.Records().Outlines(func(string) {}) // without the records, the caller's general error is shown
	for _, record := range records {
		if slices.ContainsFunc(record.Commits, func(c journal.Commit) bool { return strings.HasPrefix(c.SHA, ref) || strings.HasPrefix(record.ID, ref) }) {
			return record
		}
	}
	return nil
}

// refusal explains why a task's pull request cannot be undone. It returns nil for a task with no pull request.
func refusal(t *backlog.Task, pull backlog.Pull, taskFile string) error {
	switch {
	case pull.State == "":
		return nil
	case pull.State == backlog.Merged:
		return exit.Refusef("%q was merged in %s, and hench undoes only what it has landed itself\nRevert the pull request there.", t.Title, pull.URL)
	case pull.State == backlog.Unmerged:
		return exit.Refusef("%q has nothing to undo, since %s was closed unmerged\nTo run it again: %s", t.Title, pull.URL, ui.HowToRunAsPull(t.ID, taskFile))
	case pull.Number == 0:
		return exit.Refusef("%q has not landed, and its branch waits for a pull request\nThe next run with --pr or --issues opens that; close it then.", t.Title)
	default:
		return exit.Refusef("%q is in review, so it has not landed: %s\nClose the pull request to drop the work, or to change it: %s", t.Title, pull.URL, ui.HowToRevisePull(pull.Number, taskFile))
	}
}
