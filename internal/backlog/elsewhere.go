package backlog

import (
	"fmt"
	"strings"
)

// StatusTrailer is in each commit that completes a task. Its value starts with the task's id.
const StatusTrailer = "N-DX-Status"

// refreshElsewhere asks which tasks have landed on branches that this checkout has yet to merge.
func (s *Source) refreshElsewhere() (err error) {
	if s.opts.Elsewhere != nil {
		if s.elsewhere, err = s.opts.Elsewhere(); err != nil {
			return fmt.Errorf("look for tasks that have landed on other branches: %w", err)
		}
	}
	return nil
}

// doneElsewhere reports whether another worktree has done a task, and tells the user so.
func (s *Source) doneElsewhere(v *View, t *Task) bool {
	for _, commit := range s.elsewhere {
		if strings.HasPrefix(commit.Trailer, oneLine(string(t.ID))+" ") && t.ID != s.first && (v.File() == nil || isAbout(commit.Subject, t)) {
			if !strings.HasSuffix(commit.Trailer, string(Completed)) { // it has been undone there
				return false
			}
			s.warn(fmt.Sprintf("%q is left alone, since it has landed on the branch %s; merge that, or run it again with --task", t.Title, commit.Branch))
			return true
		}
	}
	return false
}

// isAbout tells apart the tasks of two files, which may share an id such as US-001.
func isAbout(subject string, t *Task) bool {
	start := strings.TrimRight(cutAtWord(agentText(t.Title), lineWidth/2), ".…")
	return strings.Contains(strings.ToLower(subject), strings.ToLower(start))
}
