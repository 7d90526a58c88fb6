package agent

import (
	"bytes"
	"os"
	"slices"
	"strconv"
	"strings"
)

const (
	redacted  = "[redacted]"
	minKeyLen = 8 // shorter values are switches and counts, and would match ordinary text
)

// Redactor takes the values of key-like environment variables out of text.
// Text that holds none is not copied. The zero value changes nothing.
type Redactor struct{ keys []string }

// NewRedactor finds the keys among environ's KEY=value pairs, and adds secrets to them.
func NewRedactor(environ []string, secrets ...string) Redactor {
	secrets = slices.Clip(secrets)
	for _, pair := range environ {
		if name, value, _ := strings.Cut(pair, "="); namesKey(name) {
			secrets = append(secrets, value)
		}
	}
	var keys []string
	for _, value := range secrets {
		value = strings.TrimSpace(value)
		if len(value) >= minKeyLen {
			// Inside a JSON string, quotes, backslashes and line breaks are escaped.
			quoted := strconv.Quote(value)
			keys = append(keys, quoted[1:len(quoted)-1], value)
		}
	}
	// Longest first, since one key may hold another.
	slices.SortStableFunc(keys, func(a, b string) int { return len(b) - len(a) })
	return Redactor{slices.Compact(keys)}
}

// Redactor takes out every key that the call may come across, and further secrets.
func (r Request) Redactor(secrets ...string) Redactor {
	return NewRedactor(append(os.Environ(), r.Env...), slices.Concat(r.Secrets, secrets)...)
}

// Replace returns s with a mark in place of each key.
func (r Redactor) Replace(s string) string {
	for _, key := range r.keys {
		s = strings.ReplaceAll(s, key, redacted)
	}
	return s
}

// ReplaceBytes is Replace for bytes. It does not change b.
func (r Redactor) ReplaceBytes(b []byte) []byte {
	for _, key := range r.keys {
		if bytes.Contains(b, []byte(key)) {
			b = bytes.ReplaceAll(b, []byte(key), []byte(redacted))
		}
	}
	return b
}

func namesKey(name string) bool {
	name = strings.ToUpper(name)
	return slices.ContainsFunc([]string{"API_KEY", "TOKEN", "SECRET", "PASSWORD"}, func(word string) bool {
		return strings.Contains(name, word)
	})
}
