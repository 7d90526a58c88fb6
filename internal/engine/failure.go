package engine

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"hench/internal/agent"
	"hench/internal/core"
	"hench/internal/gate"
)

// failureID sums up how an attempt has failed, so that failures of different items can be compared.
// It is empty for an attempt that has not failed.
func failureID(a Attempt) core.FailureID {
	if !a.Outcome.Failed() {
		return ""
	}
	text := cmp.Or(a.Detail, a.Result.Summary)
	for _, name := range []string{a.Item.Title, string(a.Item.ID), a.ID} {
		text = withoutName(text, name)
	}
	// A title of one letter has also removed that letter as a word, so such words are dropped from every item's text.
	words := slices.DeleteFunc(strings.Fields(gate.Signature(text)), func(word string) bool { return utf8.RuneCountInString(word) == 1 })
	text = strings.Join(words, " ")
	if a.Outcome != core.GateFailed { // Gist drops digits, and the names of failed tests may differ only in one
		text = agent.Gist(text)
	}
	return core.FailureID(fmt.Sprintf("%s %.8x", a.Outcome, sha256.Sum256([]byte(text))))
}

// withoutName takes a name out of a text wherever it is not part of a longer word.
func withoutName(text, name string) string {
	whole, err := regexp.Compile(`(^|\W)` + regexp.QuoteMeta(name) + `(\W|$)`)
	if name == "" || err != nil { // a title need not be UTF-8
		return text
	}
	return whole.ReplaceAllString(text, "$1$2")
}
