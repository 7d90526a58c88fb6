package secret

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// InLine reports whether a line of any file may hold a key or a password. In doubt it reports true.
func InLine(line string) bool {
	for word := range strings.FieldsFuncSeq(line, func(r rune) bool { return !isDigit(r) && !isLetter(r) }) {
		if looksRandom(word) {
			return true
		}
	}
	line = strings.ToLower(line)
	// The regular expression is slow, so it runs only on lines that hold one of these hints.
	return slices.ContainsFunc([]string{"passw", "secret", "token", "key", "://"}, func(hint string) bool { return strings.Contains(line, hint) }) &&
		credential().MatchString(line)
}

// looksRandom reports whether a word is long and mixes letters with digits. A number at its end, as in a year, does not count.
func looksRandom(word string) bool {
	return len(word) > maxWordLength && strings.ContainsFunc(word[:len(word)-4], isDigit) && strings.ContainsFunc(word, isLetter)
}

// WithoutLines returns text with a mark in place of each line that InLine suspects.
func WithoutLines(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if InLine(line) {
			lines[i] = "[a line that may hold a secret is left out]"
		}
	}
	return strings.Join(lines, "\n")
}

func isDigit(r rune) bool { return '0' <= r && r <= '9' }

func isLetter(r rune) bool { return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' }

// credential matches a literal that is given to a name such as db_password, and a URL with a password.
var credential = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(passw(or)?d|secret|token|(api|access|secret|private)[_-]?key)["']?\s*(:=|=>|[:=])\s*(["'][^"'\s]{6,}["']|[^\s(),;]{6,}\s*$)` +
		`|://[^/\s:]+:[^/\s]+@`)
})
