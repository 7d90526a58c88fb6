package settings

import (
	"strings"

	"github.com/agnivade/levenshtein"
)

// Nearest returns the name of which word is most likely a misspelling, or "" if no name is close.
func Nearest(word string, names []string) string {
	best, bestDistance := "", min(3, 1+len(word)/3)
	for _, name := range names {
		if d := levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(name)); d < bestDistance {
			best, bestDistance = name, d
		}
	}
	return best
}
