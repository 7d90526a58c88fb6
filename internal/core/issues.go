package core

import "strings"

// DefaultLabel marks the issues that a run takes.
const DefaultLabel = "hench"

const issuesPrefix = "issues:"

// IssuesWith returns the name of the backlog that is made of the open issues with a label.
// The name can be used wherever a task file's path can.
func IssuesWith(label string) string { return issuesPrefix + label }

// LabelOf returns the label of a backlog that IssuesWith has named, or "" for any other.
func LabelOf(backlog string) string {
	if label, ok := strings.CutPrefix(backlog, issuesPrefix); ok {
		return label
	}
	return ""
}

// BacklogFlags returns the flags by which a command names a backlog. A Rex store needs none.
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
