// Package commitmsg words commit messages in a repo's own convention, from text that a user or an agent has written.
package commitmsg

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"hench/internal/core"
)

// LineWidth is the most characters in a subject, or in a line of a body.
const LineWidth = 72

const commitTypes = "feat|fix|docs|style|refactor|perf|test|build|ci|chore|revert"

var (
	conventionalPrefix = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?i:` + commitTypes + `)(\([^()]*\))?!?: +`)
	})
	// stockSubject matches the subjects that say nothing about a repo's habits, since a tool or custom wrote them.
	stockSubject = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(Merge |Revert "|fixup! |squash! |chore\(prd\): |(?i:init|initial|(initial|first) commit)$)`)
	})
	plainScope = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL\pN_./@-]{1,24}$`) })
)

// Convention is how a repo writes its commit subjects.
type Convention struct {
	Conventional bool
	firstLetter  func(rune) rune // nil keeps the title's own case
}

// ConventionOf works out a repo's convention from its recent subjects.
func ConventionOf(subjects []string) Convention {
	var conventional, plain []string
	for _, subject := range subjects {
		if stockSubject().MatchString(subject) {
			continue
		}
		if prefix := conventionalPrefix().FindString(subject); prefix != "" {
			conventional = append(conventional, subject[len(prefix):])
		} else {
			plain = append(plain, subject)
		}
	}

	if len(conventional) > 0 && len(conventional) >= len(plain) {
		if upper, lower := countCases(conventional); upper > lower {
			return Convention{true, unicode.ToUpper}
		}
		return Convention{true, unicode.ToLower}
	}
	// One subject is not yet a habit.
	switch upper, lower := countCases(plain); {
	case upper > max(lower, 1):
		return Convention{false, unicode.ToUpper}
	case lower > max(upper, 1):
		return Convention{false, unicode.ToLower}
	default:
		return Convention{}
	}
}

func countCases(texts []string) (upper, lower int) {
	for _, text := range texts {
		switch first, _ := utf8.DecodeRuneInString(text); {
		case unicode.IsUpper(first):
			upper++
		case unicode.IsLower(first):
			lower++
		}
	}
	return upper, lower
}

// Subjects returns a title as a subject in this convention. The other usual conventions follow, in case a hook demands one of them.
func (c Convention) Subjects(title string, result core.Result) []string {
	subjects := []string{c.subject(title, result)}
	for _, other := range []Convention{{true, unicode.ToLower}, {false, unicode.ToUpper}} {
		if subject := other.subject(title, result); !slices.Contains(subjects, subject) {
			subjects = append(subjects, subject)
		}
	}
	return subjects
}

func (c Convention) subject(title string, result core.Result) string {
	if !strings.HasSuffix(title, "..") {
		title = cmp.Or(strings.TrimSuffix(title, "."), title)
	}
	if conventionalPrefix().MatchString(title) {
		return CutAtWord(title, LineWidth)
	}
	prefix := ""
	if c.Conventional {
		prefix = strings.ToLower(strings.TrimSpace(result.Type))
		if !slices.Contains(strings.Split(commitTypes, "|"), prefix) {
			prefix = guessType(title)
		}
		if scope := strings.TrimSpace(result.Scope); plainScope().MatchString(scope) {
			prefix += "(" + scope + ")"
		}
		prefix += ": "
	}
	return CutAtWord(prefix+c.recase(title), LineWidth)
}

// recase gives a title's first letter the convention's case.
// It leaves alone a first word that is not an ordinary one, such as README, iOS or main.go.
func (c Convention) recase(title string) string {
	word, _, _ := strings.Cut(title, " ")
	first, size := utf8.DecodeRuneInString(word)
	special := strings.ContainsFunc(word[size:], func(r rune) bool { return !unicode.IsLower(r) && r != '-' })
	if c.firstLetter == nil || special || word == "" {
		return title
	}
	return string(c.firstLetter(first)) + title[size:]
}

func guessType(title string) string {
	verb, rest, _ := strings.Cut(OneLine(strings.ToLower(title)), " ")
	if rest != "" && slices.Contains([]string{"add", "write", "update", "improve"}, verb) {
		verb, _, _ = strings.Cut(rest, " ") // as in "Add tests for the parser"
	}
	switch verb {
	case "fix", "repair", "correct", "resolve", "prevent", "stop":
		return "fix"
	case "document", "documentation", "docs", "readme", "describe", "explain":
		return "docs"
	case "test", "tests", "cover":
		return "test"
	case "refactor", "rename", "extract", "simplify", "move", "split", "inline":
		return "refactor"
	case "optimise", "optimize", "speed":
		return "perf"
	case "bump", "upgrade", "tidy", "clean":
		return "chore"
	default:
		return "feat"
	}
}
