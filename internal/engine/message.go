package engine

import (
	"regexp"
	"strings"
	"sync"
	"unicode"

	"hench/internal/core"
)

// Message is a commit message. The engine adds the agent's own messages and its labels.
type Message struct {
	Subject string // one line
	// Alternatives are the subjects to try, in order, if the commit-msg hook refuses Subject.
	Alternatives []string
	Body         string
	Trailers     []string // "Key: value"
	// StatusSubject replaces Subject in a commit that only completes the task, because the agent has pushed the work already.
	StatusSubject string
}

// text puts a commit message together. The messages of the agent's own commits
// are indented, so that no line of theirs can pass for a trailer or the start of a patch.
func (m Message) text(folded []string, statusOnly bool) string {
	paragraphs := []string{m.Subject}
	if statusOnly && m.StatusSubject != "" {
		paragraphs[0] = m.StatusSubject
	}
	if m.Body != "" {
		paragraphs = append(paragraphs, m.Body)
	}
	for _, message := range folded {
		paragraphs = append(paragraphs, "* "+strings.ReplaceAll(strings.ReplaceAll(message, "\n", "\n  "), "\n  \n", "\n\n"))
	}
	if len(m.Trailers) > 0 {
		paragraphs = append(paragraphs, strings.Join(m.Trailers, "\n"))
	}
	return withoutControls(strings.Join(paragraphs, "\n\n"))
}

func withoutControls(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text)
}

// forgedLabel matches a line in an agent's text that would pass for one of hench's trailers.
var forgedLabel = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?im)^Hench-(?:Gate|Evidence)\s*:`) })

// labelled adds the trailers that say how work was tested. A clean pass of the gate needs none.
func labelled(message string, proof core.Proof, evidence *core.Evidence) string {
	message = forgedLabel().ReplaceAllString(message, "> $0")
	var trailers []string
	if proof != core.Tested {
		trailers = append(trailers, "Hench-Gate: "+string(proof))
	}
	if evidence != nil {
		trailers = append(trailers, "Hench-Evidence: "+withoutControls(evidence.String()))
	}
	if trailers == nil {
		return message
	}
	separator := "\n\n"
	if i := strings.LastIndex(message, "\n\n"); i >= 0 && allTrailers(message[i+2:]) {
		separator = "\n"
	}
	return message + separator + strings.Join(trailers, "\n")
}

func allTrailers(paragraph string) bool {
	for line := range strings.Lines(paragraph) {
		if key, _, found := strings.Cut(line, ": "); !found || strings.ContainsAny(key, " \t") {
			return false
		}
	}
	return true
}
