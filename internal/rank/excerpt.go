package rank

import (
	"math"
	"slices"
	"strings"

	"hench/internal/secret"
)

const (
	declarationsPerLead = 6
	// headWeight is the extra weight of a term in a declaration's first line.
	// A term in its body or comment weighs under 1.
	headWeight = 2
)

// excerpt returns the declarations that best match a query, with the declarations that enclose them.
// It leaves out lines that look like secrets.
// That check goes by patterns, and can miss a password under an innocent name.
func excerpt(name, text string, termWeights map[term]float32) []Line {
	if strings.Contains(text, "PRIVATE KEY-----") {
		return nil // the lines of a key cannot be recognised one by one
	}
	lines := strings.Split(strings.TrimPrefix(text, "\ufeff"), "\n")
	declarations, owners := declarationsOf(name, lines)
	scores := scoreDeclarations(declarations, owners, lines, termWeights)
	top := best(scores, declarationsPerLead, func(a, b int) bool { return a < b })
	var chosen []int
	for _, i := range top {
		if scores[i] < scores[top[0]]/4 {
			break
		}
		for ; i >= 0; i = declarations[i].parent {
			if declarations[i].kind != valueGroup {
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

func scoreDeclarations(declarations []declaration, owners []int, lines []string, termWeights map[term]float32) []float32 {
	type hit struct {
		owner int
		term  term
	}
	var hits []hit // in the file's order, so that the sums do not vary
	inBody, inHead, spread := map[hit]int{}, map[hit]bool{}, counts{}
	for i, line := range lines {
		owner := owners[i]
		if owner < 0 || declarations[owner].kind == valueGroup {
			continue
		}
		eachTerm(line, func(t term) {
			if termWeights[t] == 0 {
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
		scores[h.owner] += weight * termWeights[h.term] / float32(1+math.Log(float64(spread[h.term])))
	}
	return scores
}
