package backlog

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"hench/internal/core"
	"hench/internal/engine"
)

const (
	lineWidth = 72

	maxBodyText    = 2000 // characters of the summary, or of one change
	maxBodyChanges = 20
)

// Message implements engine.Source.
func (s *Source) Message(_ context.Context, a engine.Attempt) engine.Message {
	id := oneLine(string(a.Item.ID))
	title := cmp.Or(strings.TrimLeft(agentText(a.Item.Title), "-# "), "Task "+id)

	model := cmp.Or(oneLine(a.Model), "unknown")
	if a.Model != "" && a.Weight != "" && a.Weight != "standard" {
		model += " (" + a.Weight + ")"
	}
	var trailers []string
	if l := s.leases[a.Item.ID]; l == nil || !l.task.hasOpenChild() {
		trailers = append(trailers, fmt.Sprintf("%s: %s %s → %s", StatusTrailer, id, InProgress, Completed))
	}
	trailers = append(trailers,
		"N-DX-Item: "+id,
		fmt.Sprintf("N-DX: %s/%s · run %s", oneLine(a.Agent), model, a.ID))

	return engine.Message{
		Subject:       conventionOf(a.Subjects).subject(title, a.Result),
		Body:          body(a.Result),
		Trailers:      trailers,
		StatusSubject: cutAtWord(statusSubjectPrefix+title, lineWidth),
	}
}

func body(result core.Result) string {
	var changes []string
	for _, change := range result.Changes {
		if text := strings.TrimLeft(agentText(change), "-* "); text != "" {
			changes = append(changes, wrap(cutAtWord(text, maxBodyText), "- ", "  "))
		}
	}
	if more := len(changes) - maxBodyChanges; more > 0 {
		changes = append(changes[:maxBodyChanges], fmt.Sprintf("- and %d more", more))
	}
	summary := wrap(cutAtWord(agentText(result.Summary), maxBodyText), "", "")
	return strings.Trim(summary+"\n\n"+strings.Join(changes, "\n"), "\n")
}

var (
	// ourTrailer finds the keys that tie a commit to a task, which a search of the log finds anywhere in a line.
	ourTrailer = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)(n-dx[\w-]*) ?:`) })
	// specialLine matches what git reads as a trailer, a comment or the start of a patch.
	specialLine = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^([\w-]+ ?:|BREAKING CHANGE:|---|#|diff -|\(cherry picked)`)
	})
)

// agentText makes text from an agent or a task file fit for a commit message.
func agentText(text string) string { return ourTrailer().ReplaceAllString(oneLine(text), "$1 =") }

// wrap fills lines with words. It indents any line that git would give a meaning of its own.
func wrap(text, firstIndent, indent string) string {
	var lines []string
	for word := range strings.FieldsSeq(text) {
		switch last := len(lines) - 1; {
		case last < 0:
			lines = append(lines, firstIndent+word)
		case utf8.RuneCountInString(lines[last]+word) < lineWidth:
			lines[last] += " " + word
		default:
			lines = append(lines, indent+word)
		}
	}
	for i, line := range lines {
		if specialLine().MatchString(line) {
			lines[i] = " " + line
		}
	}
	return strings.Join(lines, "\n")
}
