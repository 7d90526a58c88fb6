package backlog

import (
	"path"
	"path/filepath"
	"strings"

	"hench/internal/commitmsg"
	"hench/internal/git"
)

// The source trailer names a task file and the start of a task's title. An id alone does not identify such a task:
// two files may share an id such as US-001, and a file that is rewritten may use it again.
const (
	sourceTrailer   = "Hench-Source: "
	sourceSeparator = " · "
)

// sourceOf returns the value of the source trailer for a task of a file.
func sourceOf(file *File, title string) string {
	name := file.Name
	if filepath.IsAbs(name) { // a commit must not hold a path of this machine
		name = path.Base(name)
	}
	return agentText(name) + sourceSeparator + titleStart(title)
}

func titleStart(title string) string {
	return commitmsg.CutAtWord(agentText(title), commitmsg.LineWidth/2)
}

// sourceIn returns the value of a commit's source trailer, or "".
func sourceIn(commit git.Commit) string {
	_, rest, _ := strings.Cut(commit.Message, "\n"+sourceTrailer)
	source, _, _ := strings.Cut(rest, "\n")
	return source
}

// namesTitle reports whether a commit's source trailer has the start of a task's title.
// For a commit without that trailer, it goes by the subject.
func namesTitle(commit git.Commit, t *Task) bool {
	start := strings.ToLower(titleStart(t.Title))
	if source := sourceIn(commit); source != "" {
		return strings.HasSuffix(strings.ToLower(source), sourceSeparator+start)
	}
	return strings.Contains(strings.ToLower(commit.Subject()), strings.TrimRight(start, ".…"))
}

// namesTask is like namesTitle, but a source trailer must name the task's file too.
func namesTask(commit git.Commit, file *File, t *Task) bool {
	if source := sourceIn(commit); source != "" {
		return strings.EqualFold(source, sourceOf(file, t.Title))
	}
	return namesTitle(commit, t)
}
