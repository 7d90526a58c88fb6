package rank

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"hench/internal/secret"
)

const (
	linesPerLead = 6 // that match, each with the one after it
	testsPerLead = 2
)

// Lead is a file to start from.
type Lead struct {
	Path  string
	Lines []Line // in the file's order
	Tests []string
}

// Line is a line of a file, counted from 1.
type Line struct {
	Number int
	Text   string
}

// Leads returns up to n of the files that Rank does, leaving out those that score far below the best.
// The lines are from the files as they are now.
func (x *Index) Leads(query string, n int) []Lead {
	x.mu.RLock()
	defer x.mu.RUnlock()
	matches, worth := x.rank(parseQuery(query), n)
	var leads []Lead
	for _, match := range matches {
		if match.Score < matches[0].Score/4 {
			break
		}
		if text := ReadText(x.repo.Root, match.Path); text != "" {
			leads = append(leads, Lead{match.Path, bestLines(text, worth), x.testsOf(x.Files[x.numbers[match.Path]])})
		}
	}
	return leads
}

// bestLines picks lines one by one. A term is worth less each time that it is shown, so that they differ.
func bestLines(text string, worth map[term]float32) []Line {
	if strings.Contains(text, "PRIVATE KEY-----") {
		return nil // no line of a key can be told by itself
	}
	type candidate struct {
		index int
		terms []term
	}
	lines := strings.Split(strings.TrimRight(text, "\r\n"), "\n")
	var candidates []candidate
	for i, line := range lines {
		var terms []term
		eachTerm(line, func(t term) {
			if worth[t] > 0 && !slices.Contains(terms, t) {
				terms = append(terms, t)
			}
		})
		if terms != nil {
			candidates = append(candidates, candidate{i, terms})
		}
	}

	shown, scores := counts{}, make([]float32, len(candidates))
	var chosen []int
	for range linesPerLead {
		for i, c := range candidates {
			scores[i] = 0
			for _, t := range c.terms {
				scores[i] += worth[t] / float32(1+shown[t])
			}
		}
		for _, i := range best(scores, 1, func(a, b int) bool { return a < b }) {
			for _, t := range candidates[i].terms {
				shown[t]++
			}
			chosen, candidates[i].terms = append(chosen, candidates[i].index, candidates[i].index+1), nil
		}
	}
	slices.Sort(chosen)
	var picked []Line
	for _, i := range slices.Compact(chosen) {
		if i < len(lines) && strings.TrimSpace(lines[i]) != "" && !secret.InLine(lines[i]) {
			picked = append(picked, Line{i + 1, strings.TrimRight(lines[i], " \t\r")})
		}
	}
	return picked
}

// testsOf returns the tests that are named after a file, and are no nearer to another file of its name.
func (x *Index) testsOf(source file) []string {
	if source.Kind != 0 {
		return nil
	}
	var tests, namesakes []string
	for i := range x.Files {
		switch f := &x.Files[i]; {
		case f.Subject != source.Subject || !x.hasText(i):
		case f.Kind == test:
			tests = append(tests, f.Path)
		case f.Kind == 0:
			namesakes = append(namesakes, f.Path)
		}
	}
	near := make(map[string]int, len(tests))
	for _, name := range tests {
		near[name] = nearness(name, source.Path)
	}
	slices.SortFunc(tests, func(a, b string) int { return cmp.Or(near[b]-near[a], strings.Compare(a, b)) })
	const considered = 8 // a name such as index has thousands of each
	tests = slices.DeleteFunc(tests[:min(len(tests), considered)], func(name string) bool {
		return slices.ContainsFunc(namesakes, func(other string) bool { return nearness(name, other) > near[name] })
	})
	return tests[:min(len(tests), testsPerLead)]
}

// nearness is the number of the source's folders that the test's path has too, less those that it lacks.
func nearness(test, source string) (n int) {
	folders := strings.Split(path.Dir(test), "/")
	for folder := range strings.SplitSeq(path.Dir(source), "/") {
		n--
		if slices.Contains(folders, folder) {
			n += 2
		}
	}
	return n
}
