package rank

import (
	"cmp"
	"slices"

	"hench/internal/gate/runner"
)

const (
	testsPerLead = 2
	otherTests   = 3
)

// Leads lists the files from which to start on a piece of work.
type Leads struct {
	Files []Lead // best first
	// OtherTests are test files that have the query's words, but are named after none of Files.
	OtherTests []string
}

// Lead is a file to start from.
type Lead struct {
	Path  string
	Lines []Line   // declarations, in the file's order
	Tests []string // the test files that are named after this one
}

// Line is a line of a file, counted from 1.
type Line struct {
	Number int
	Text   string
}

// Leads returns up to n of the files that Rank returns, without those that score far below the best.
// It quotes the files as they are now.
func (x *Index) Leads(query string, n int) Leads {
	x.mu.RLock()
	defer x.mu.RUnlock()
	const considered = 200 // so many matches are needed because tests score low
	matches, termWeights := x.rank(parseQuery(query), max(n, considered))
	var leads Leads
	var sources []string
	for _, match := range matches[:min(len(matches), n)] {
		if match.Score < matches[0].Score/4 {
			break
		}
		text := ReadText(x.repo.Root, match.Path)
		if text == "" {
			continue
		}
		lead := Lead{Path: match.Path}
		if isCode(match.Path) || isMarkdown(match.Path) {
			lead.Lines = excerpt(match.Path, text, termWeights)
		}
		leads.Files = append(leads.Files, lead)
		sources = append(sources, match.Path)
	}

	scores := make(map[string]float32, len(matches))
	for _, match := range matches {
		scores[match.Path] = match.Score
	}
	named := slices.Clone(sources)
	tests := runner.TestsOf(sources, x.codePaths())
	for i, source := range sources {
		leads.Files[i].Tests = likeliest(tests[source], scores)
		named = append(named, leads.Files[i].Tests...)
	}
	for _, match := range matches {
		if len(leads.OtherTests) < otherTests && runner.KindOf(match.Path) == runner.TestSource && !slices.Contains(named, match.Path) {
			leads.OtherTests = append(leads.OtherTests, match.Path)
		}
	}
	return leads
}

// likeliest keeps the few of a file's tests that match the query best.
func likeliest(tests []string, scores map[string]float32) []string {
	slices.SortStableFunc(tests, func(a, b string) int { return cmp.Compare(scores[b], scores[a]) })
	return tests[:min(len(tests), testsPerLead)]
}

func (x *Index) codePaths() []string {
	paths := make([]string, 0, len(x.Files))
	for i, f := range x.Files {
		if f.Kind&notCode == 0 && x.hasText(i) {
			paths = append(paths, f.Path)
		}
	}
	return paths
}
