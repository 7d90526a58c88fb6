package secret

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// InLine reports whether a line of any file may hold a key or a password. It errs toward yes.
func InLine(line string) bool {
	for word := range strings.FieldsFuncSeq(line, func(r rune) bool { return !isDigit(r) && !isLetter(r) }) {
		if len(word) >= 16 && strings.ContainsFunc(word[:len(word)-4], isDigit) && strings.Trim(word, "0123456789") != "" {
			return true
		}
	}
	line = strings.ToLower(line)
	// The expression is slow, and few lines need it.
	return slices.ContainsFunc([]string{"passw", "secret", "token", "key", "://"}, func(hint string) bool { return strings.Contains(line, hint) }) &&
		credential().MatchString(line)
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
