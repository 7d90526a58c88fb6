package rank

import (
	"math"
	"slices"
	"strings"
	"unicode"
)

// These limits bound the cost of a query.
const (
	maxQuery      = 32 << 10 // bytes
	maxQueryTerms = 300
)

// query is a text to rank files for.
type query struct {
	forText, forPath []weighted
	names            []string // words that may be paths, or the ends of paths
}

// parseQuery finds the terms of a query.
// The first line is a title, whose terms count double, and double again in a path.
func parseQuery(text string) query {
	text = strings.TrimSpace(text)
	text = text[:min(len(text), maxQuery)]
	title, _, _ := strings.Cut(text, "\n")
	inTitle, inText := countTerms(title), countTerms(text)

	var q query
	eachTerm(text, func(t term) {
		if inText[t] == 0 || len(q.forText) == maxQueryTerms {
			return
		}
		weight, boost := float32(1+math.Log(float64(inText[t]))/2), float32(1+min(inTitle[t], 1))
		q.forText = append(q.forText, weighted{t, weight * boost})
		q.forPath = append(q.forPath, weighted{t, weight * boost * boost})
		delete(inText, t)
	})
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("`'\"()<>,;:#*?!", r) }) {
		word = strings.TrimPrefix(strings.TrimRight(word, "."), "./")
		if strings.ContainsAny(word, "./") && len(q.names) < maxQueryTerms && !slices.Contains(q.names, word) {
			q.names = append(q.names, word)
		}
	}
	return q
}
