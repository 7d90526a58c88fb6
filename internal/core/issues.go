package core

import "strings"

// DefaultLabel marks the issues that a run takes.
const DefaultLabel = "hench"

const issuesPrefix = "issues:"

// IssuesWith names the backlog of the open issues with a label, wherever a task file's path would stand.
func IssuesWith(label string) string { return issuesPrefix + label }

// LabelOf returns the label of a backlog that IssuesWith has named, or "" for any other.
func LabelOf(backlog string) string {
	if label, ok := strings.CutPrefix(backlog, issuesPrefix); ok {
		return label
	}
	return ""
}

// BacklogFlags are the words by which a command names a backlog. A Rex store has no name, and needs none.
func BacklogFlags(backlog string) []string {
	switch label := LabelOf(backlog); {
	case backlog == "":
		return nil
	case label == "":
		return []string{"--tasks", backlog}
	case label == DefaultLabel:
		return []string{"--issues"}
	default:
		return []string{"--label", label}
	}
}
