package rank

import (
	"math"
	"slices"
	"strings"

	"hench/internal/secret"
)

const (
	declarationsPerLead = 6
	// A term in a declaration's own line counts this many times as much as, at most, one in its body or comment.
	headWeight = 2
)

// excerpt returns the declarations that have most to do with a query, each with those that it is in.
func excerpt(name, text string, worth map[term]float32) []Line {
	if strings.Contains(text, "PRIVATE KEY-----") {
		return nil // no line of a key can be told by itself
	}
	lines := strings.Split(strings.TrimPrefix(text, "\ufeff"), "\n")
	declarations, owners := declarationsOf(name, lines)
	scores := scoreDeclarations(declarations, owners, lines, worth)
	top := best(scores, declarationsPerLead, func(a, b int) bool { return a < b })
	var chosen []int
	for _, i := range top {
		if scores[i] < scores[top[0]]/4 {
			break
		}
		for ; i >= 0; i = declarations[i].parent {
			if declarations[i].sort != valueGroup {
				chosen = append(chosen, declarations[i].line)
			}
		}
	}
	slices.Sort(chosen)
	var picked []Line
	for _, i := range slices.Compact(chosen) {
		if !secret.InLine(lines[i]) {
			picked = append(picked, Line{i + 1, strings.TrimRight(lines[i], " \t\r")})
		}
	}
	return picked
}

func scoreDeclarations(declarations []declaration, owners []int, lines []string, worth map[term]float32) []float32 {
	type hit struct {
		owner int
		term  term
	}
	var hits []hit // in the file's order, so that the sums do not vary
	inBody, inHead, spread := map[hit]int{}, map[hit]bool{}, counts{}
	for i, line := range lines {
		owner := owners[i]
		if owner < 0 || declarations[owner].sort == valueGroup {
			continue
		}
		eachTerm(line, func(t term) {
			if worth[t] == 0 {
				return
			}
			h := hit{owner, t}
			if inBody[h] == 0 {
				hits = append(hits, h)
				spread[t]++
			}
			inBody[h]++
			inHead[h] = inHead[h] || i == declarations[owner].line
		})
	}
	scores := make([]float32, len(declarations))
	for _, h := range hits {
		weight := float32(inBody[h]) / float32(inBody[h]+1)
		if inHead[h] {
			weight += headWeight
		}
		// A term that is all over this file says little about where in it to look.
		scores[h.owner] += weight * worth[h.term] / float32(1+math.Log(float64(spread[h.term])))
	}
	return scores
}
