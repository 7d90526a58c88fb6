// Package lessons keeps what agents have learned about a repo, for the briefs of later tasks.
package lessons

import (
	"slices"
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"

	"hench/internal/secret"
)

const (
	maxPerAttempt = 5
	maxLength     = 400 // of an agent's lesson, in bytes
	maxLearned    = 100
	maxDeleted    = 200
)

// Set is a repo's lessons. Each is one line, and each list has the oldest first.
type Set struct {
	Own     []string `json:",omitempty"` // the user wrote or reworded these
	Learned []string `json:",omitempty"` // agents gave these
	Deleted []string `json:",omitempty"` // the user took these out, so that nothing like them is learned again
}

// Learn returns the set with the lessons that one attempt has reported.
// A new lesson replaces the learned ones that it repeats, since it may be a correction.
// It is skipped if it repeats a line that the user wrote or deleted. Nothing checks that a lesson is true.
func (s Set) Learn(reported []string, secrets *secret.Redactor) Set {
	holdsSecret := func(text string) bool {
		return strings.Contains(secrets.Replace(text), secret.Mark) || secret.InLine(text)
	}
	// A value may have become a secret since it was learned.
	s.Learned = slices.DeleteFunc(slices.Clone(s.Learned), holdsSecret)
	s.Deleted = slices.DeleteFunc(slices.Clone(s.Deleted), holdsSecret)
	usersOwn := gistsOf(slices.Concat(s.Own, s.Deleted))
	taken := 0
	for _, text := range reported {
		lesson := clip(oneLine(text))
		gist := gistOf(lesson)
		if taken == maxPerAttempt || gist.isEmpty() || holdsSecret(text) || holdsSecret(lesson) || slices.ContainsFunc(usersOwn, gist.repeats) {
			continue
		}
		taken++
		s.Learned = slices.DeleteFunc(s.Learned, func(old string) bool { return gist.repeats(gistOf(old)) })
		s.Learned = append(s.Learned, lesson)
	}
	s.Learned = last(s.Learned, maxLearned)
	return s
}

// ForBrief lists the lessons in the order in which a brief should take them: the user's own, and then the agents' from the latest back.
func (s Set) ForBrief(secrets *secret.Redactor) []string {
	var listed []string
	seen := map[string]bool{}
	add := func(lesson string) {
		if lesson = secrets.Replace(lesson); !seen[lesson] {
			seen[lesson] = true
			listed = append(listed, lesson)
		}
	}
	for _, lesson := range s.Own {
		add(lesson)
	}
	usersOwn := gistsOf(slices.Concat(s.Own, s.Deleted))
	for _, lesson := range slices.Backward(s.Learned) {
		if len(usersOwn) == 0 || !slices.ContainsFunc(usersOwn, gistOf(lesson).repeats) {
			add(lesson)
		}
	}
	return listed
}

// oneLine returns a text as one line, without invisible characters and without the leading mark of a list, quotation or heading.
func oneLine(text string) string {
	words := strings.Fields(strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || unicode.IsGraphic(r) {
			return r
		}
		return -1
	}, ansi.Strip(strings.ToValidUTF8(text, "\uFFFD"))))
	for len(words) > 0 && isMark(words[0]) {
		words = words[1:]
	}
	return strings.Join(words, " ")
}

func isMark(word string) bool {
	afterNumber := strings.TrimLeft(word, "0123456789")
	numbersItem := afterNumber != word && (afterNumber == "." || afterNumber == ")")
	return numbersItem || strings.Trim(word, "-*+•#>=_`~") == ""
}

func clip(lesson string) string {
	if len(lesson) <= maxLength {
		return lesson
	}
	return strings.ToValidUTF8(lesson[:maxLength-len("…")], "") + "…"
}

func last(list []string, n int) []string { return list[max(len(list)-n, 0):] }
