package lessons

import (
	"slices"
	"strings"
	"unicode"

	"hench/internal/rank"
)

// Two lessons count as the same if they share at least these fractions of the shorter one's terms and of the longer one's.
const shareOfShorter, shareOfLonger = 0.8, 0.5

// gist is the words of a lesson, without their order, case and endings. The same fact in other words has another gist.
type gist struct {
	terms []uint32
	names []string // the words that look like paths, flags, identifiers or numbers
}

func gistOf(lesson string) gist {
	g := gist{terms: rank.Terms(lesson)}
	for word := range strings.FieldsSeq(lesson) {
		word = strings.Trim(word, "`'\"()[].,;:!?")
		if strings.ContainsAny(word, "/._=") || strings.HasPrefix(word, "-") || strings.ContainsFunc(word, unicode.IsDigit) {
			g.names = append(g.names, strings.ToLower(word))
		}
	}
	return g
}

func gistsOf(lessons []string) []gist {
	gists := make([]gist, len(lessons))
	for i, lesson := range lessons {
		gists[i] = gistOf(lesson)
	}
	return gists
}

func (g gist) isEmpty() bool { return len(g.terms) == 0 }

// repeats reports whether two lessons say much the same.
// They do not if each has a name, such as a path, that the other lacks.
func (g gist) repeats(other gist) bool {
	shared := float64(countShared(g.terms, other.terms))
	shorter := float64(min(len(g.terms), len(other.terms)))
	longer := float64(max(len(g.terms), len(other.terms)))
	if shared < shareOfShorter*shorter || shared < shareOfLonger*longer {
		return false
	}
	return countShared(g.names, other.names) == len(g.names) || countShared(other.names, g.names) == len(other.names)
}

// countShared counts the items of a that b has too.
func countShared[T comparable](a, b []T) (n int) {
	for _, item := range a {
		if slices.Contains(b, item) {
			n++
		}
	}
	return n
}
