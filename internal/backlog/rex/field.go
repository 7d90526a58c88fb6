package rex

import (
	"slices"
	"strings"
	"time"
	"unicode"
)

const (
	keyID               = "id"
	keyLevel            = "level"
	keyTitle            = "title"
	keyStatus           = "status"
	keyPriority         = "priority"
	keyTags             = "tags"
	keyBlockedBy        = "blockedBy"
	keyStartedAt        = "startedAt"
	keyCompletedAt      = "completedAt"
	keyEndedAt          = "endedAt"
	keyResolutionType   = "resolutionType"
	keyResolutionDetail = "resolutionDetail"
	keyFailureReason    = "failureReason"
	keyCriteria         = "acceptanceCriteria"
	keyDescription      = "description"
	keyRequirements     = "requirements"
	keyRun              = "run"
	keyChildren         = "children"
)

// rank returns a key's position in the order that Rex writes, or -1.
func rank(key string) int {
	return slices.Index([]string{
		keyID, keyLevel, keyTitle, keyStatus, keyPriority, keyTags, keyBlockedBy, "source",
		keyStartedAt, keyCompletedAt, keyEndedAt, keyResolutionType, keyResolutionDetail, keyFailureReason,
		keyCriteria, "loe", keyDescription, keyRun, keyChildren,
	}, key)
}

// predecessor returns the index of the key after which a new key belongs in Rex's order, or -1.
func predecessor(keys []string, key string) int {
	at, best := -1, -1
	for i, k := range keys {
		if r := rank(k); r > best && r < rank(key) {
			at, best = i, r
		}
	}
	return at
}

// field is a value to write under a key. With no value, it removes the key.
type field struct {
	key      string
	text     string
	list     []string // not nil for a list, even an empty one
	object   string   // compact JSON
	spelling string   // how front matter is to spell the text, if it matters
}

func textField[S ~string](key string, text S) field { return field{key: key, text: string(text)} }

// listField returns a field for a list.
// An empty list removes the key, except for the criteria, which Rex would add again.
func listField[S ~string](key string, list []S) field {
	if key == keyCriteria && len(list) == 0 {
		return field{key: key, list: []string{}}
	}
	return field{key: key, list: convert[string](list)}
}

func (f field) absent() bool { return f.text == "" && f.list == nil && f.object == "" }

// json returns the value as compact JSON.
func (f field) json() string {
	switch {
	case f.object != "":
		return f.object
	case f.list == nil:
		return quote(f.text)
	}
	quoted := make([]string, len(f.list))
	for i, s := range f.list {
		quoted[i] = quote(s)
	}
	return "[" + strings.Join(quoted, ",") + "]"
}

// quote returns text as a JSON string with no \uXXXX, which Rex would keep as literal text.
// Control characters that have no other spelling, and bytes that are not UTF-8, become U+FFFD.
func quote(text string) string {
	var b strings.Builder
	b.WriteByte('"')
	for _, r := range text {
		switch at := strings.IndexRune("\"\\\n\r\t", r); {
		case at >= 0:
			b.WriteByte('\\')
			b.WriteByte(`"\nrt`[at])
		case unicode.IsControl(r):
			b.WriteRune(unicode.ReplacementChar)
		default:
			b.WriteRune(r)
		}
	}
	b.WriteByte('"')
	return b.String()
}

func timestamp(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000Z") }
