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

// Learn returns the set with what one attempt has reported. A lesson replaces the learned ones that it repeats,
// since the later may be a correction. One that repeats a line that the user wrote or deleted is passed over.
func (s Set) Learn(reported []string, secrets *secret.Redactor) Set {
	holdsSecret := func(text string) bool {
		return strings.Contains(secrets.Replace(text), secret.Mark) || secret.InLine(text)
	}
	// A value may have become a secret since it was learned.
	s.Learned = slices.DeleteFunc(slices.Clone(s.Learned), holdsSecret)
	s.Deleted = slices.DeleteFunc(slices.Clone(s.Deleted), holdsSecret)
	settled := gistsOf(slices.Concat(s.Own, s.Deleted))
	taken := 0
	for _, text := range reported {
		lesson := clip(oneLine(text))
		gist := gistOf(lesson)
		if taken == maxPerAttempt || gist.isEmpty() || holdsSecret(text) || holdsSecret(lesson) || slices.ContainsFunc(settled, gist.repeats) {
			continue
		}
		taken++
		s.Learned = slices.DeleteFunc(s.Learned, func(old string) bool { return gist.repeats(gistOf(old)) })
		s.Learned = append(s.Learned, lesson)
	}
	s.Learned = last(s.Learned, maxLearned)
	return s
}

// ForBrief lists the lessons in the order in which they deserve room: the user's own, and then the latest.
func (s Set) ForBrief(secrets *secret.Redactor) []string {
	var listed []string
	add := func(lesson string) {
		if lesson = secrets.Replace(lesson); !slices.Contains(listed, lesson) {
			listed = append(listed, lesson)
		}
	}
	for _, lesson := range s.Own {
		add(lesson)
	}
	settled := gistsOf(slices.Concat(s.Own, s.Deleted))
	for _, lesson := range slices.Backward(s.Learned) {
		if len(settled) == 0 || !slices.ContainsFunc(settled, gistOf(lesson).repeats) {
			add(lesson)
		}
	}
	return listed
}

// oneLine leaves no line break or unseen character in a text, and no list mark, quote mark or heading mark before it.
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
