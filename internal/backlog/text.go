package backlog

import (
	"fmt"
	"slices"
	"strings"
)

// listSome joins the first few names, and counts the rest.
func listSome(names []string, limit int) string {
	if len(names) <= limit {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:limit], ", "), len(names)-limit)
}

// Reworded reports whether a new title has at least half the words of an old one.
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
