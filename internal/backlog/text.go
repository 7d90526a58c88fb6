package backlog

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// oneLine turns control characters and runs of white space into single spaces.
func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(strings.ToValidUTF8(text, "\uFFFD"), func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)
	}), " ")
}

// cutAtWord shortens text to at most limit characters, at a space where there is one in its second half.
func cutAtWord(text string, limit int) string {
	runes := []rune(text)
	if len(runes) <= limit {
		return text
	}
	end := limit - 1
	for i := end; i > limit/2; i-- {
		if runes[i] == ' ' {
			end = i
			break
		}
	}
	return strings.TrimRight(string(runes[:end]), " ,;:") + "…"
}

// listSome joins the first few names, and counts the rest.
func listSome(names []string, limit int) string {
	if len(names) <= limit {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:limit], ", "), len(names)-limit)
}

// Reworded reports whether a title has most of the words of an old one.
func Reworded(old, now string) bool {
	words := func(text string) []string {
		return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return strings.ContainsRune(" ~*_`.,:;()", r) })
	}
	had, has := words(old), map[string]bool{}
	for _, word := range words(now) {
		has[word] = true
	}
	lost := len(slices.DeleteFunc(slices.Clone(had), func(word string) bool { return has[word] }))
	return 2*lost <= len(had)
}
