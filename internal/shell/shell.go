// Package shell spells commands for a user to paste, or for a shell to run.
package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Quote makes any text one word of a command. A plain word stays as it is.
// NUL is left out, since no argument can hold it.
func Quote[Text ~string](text Text) string {
	word, _ := syntax.Quote(strings.ReplaceAll(string(text), "\x00", ""), syntax.LangBash) // it refuses only NUL
	return word
}

// Join quotes each word, and makes one command of them.
func Join(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = Quote(word)
	}
	return strings.Join(quoted, " ")
}
