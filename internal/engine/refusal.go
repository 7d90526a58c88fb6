package engine

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
	"unicode"

	"hench/internal/core"
)

// refusalID sums up an error's text. It leaves out the words that hold a digit,
// since a request's id or a time differs on each call.
func refusalID(text string) core.RefusalID {
	words := strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '-' })
	words = slices.DeleteFunc(words, func(word string) bool { return strings.ContainsFunc(word, unicode.IsDigit) })
	sum := sha256.Sum256([]byte(strings.Join(words, " ")))
	return core.RefusalID(hex.EncodeToString(sum[:8]))
}
