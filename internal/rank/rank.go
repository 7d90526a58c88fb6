package rank

import (
	"slices"
	"sort"
	"strings"
)

// These weights are the most that each signal adds to a score.
// They were chosen by ranking the files of past commits in public repos, from the commits' messages.
const (
	textWeight    = 1
	pathWeight    = 0.5
	historyWeight = 0.3
	recencyWeight = 0.1
	namedWeight   = 1
	// demotion scales the score of a test or an example, and again that of a file that is not code.
	demotion = 0.25
)

// Match is a file that the work in a query may need to change.
type Match struct {
	Path    string  `json:"path"`  // the path from the repo's root
	Score   float32 `json:"score"` // the sum of Reasons
	Reasons Reasons `json:"reasons"`
}

// Reasons is what each signal adds to a score.
type Reasons struct {
	Text    float32 `json:"text,omitempty"`    // the file has the query's words
	Path    float32 `json:"path,omitempty"`    // the file's path has the query's words
	History float32 `json:"history,omitempty"` // commits with the query's words changed the file
	Recent  float32 `json:"recent,omitempty"`  // the file was changed recently
	Named   float32 `json:"named,omitempty"`   // the query names the file
}

func (r Reasons) sum() float32 { return r.Text + r.Path + r.History + r.Recent + r.Named }

// Rank returns up to n files that match the query, best first. The query's first line counts most.
// Rank reads no file: it uses the index as the last update left it.
func (x *Index) Rank(query string, n int) []Match {
	x.mu.RLock()
	defer x.mu.RUnlock()
	matches, _ := x.rank(parseQuery(query), n)
	return matches
}

// Likely returns the paths of the files that Rank returns.
func (x *Index) Likely(query string, n int) []string {
	var paths []string
	for _, match := range x.Rank(query, n) {
		paths = append(paths, match.Path)
	}
	return paths
}

// rank is Rank for a parsed query. It also returns the weight of each of the query's terms in a file's text.
func (x *Index) rank(q query, n int) ([]Match, map[term]float32) {
	inText, termWeights := x.Text.score(q.forText)
	inPath, _ := x.Path.score(q.forPath)
	votes, recency, named := x.historyScores(q.forText), x.recency(), x.named(q.names)
	reasons := func(i int) Reasons {
		scale := float32(1)
		if x.Files[i].Kind&(test|exampleOrVendored) != 0 {
			scale *= demotion
		}
		if x.Files[i].Kind&notCode != 0 {
			scale *= demotion
		}
		return Reasons{
			Text: scale * textWeight * inText[i], Path: scale * pathWeight * inPath[i],
			History: scale * historyWeight * votes[i], Recent: scale * recencyWeight * recency[i],
			Named: namedWeight * named[i],
		}
	}
	scores := make([]float32, len(x.Files))
	for i := range scores {
		if inText[i]+inPath[i]+votes[i]+named[i] > 0 && x.hasText(i) { // being recent is not enough
			scores[i] = reasons(i).sum()
		}
	}
	matches := []Match{}
	for _, i := range best(scores, n, func(a, b int) bool { return x.Files[a].Path < x.Files[b].Path }) {
		matches = append(matches, Match{x.Files[i].Path, scores[i], reasons(i)})
	}
	return matches, termWeights
}

// named scores the files that a query names. Each name has a score of 1, shared among the files whose paths end with it.
func (x *Index) named(names []string) []float32 {
	scores := make([]float32, len(x.Files))
	for _, name := range names {
		subject, _ := subjectOf(name)
		var found []int
		for i := range x.Files {
			if f := &x.Files[i]; f.Subject == subject && x.hasText(i) && strings.HasSuffix("/"+f.Path, "/"+name) {
				found = append(found, i)
			}
		}
		for _, i := range found {
			scores[i] = max(scores[i], 1/float32(len(found)))
		}
	}
	return scores
}

// best returns the indexes of the n highest scores above 0, highest first.
func best(scores []float32, n int, winsTie func(a, b int) bool) []int {
	beats := func(a, b int) bool { return scores[a] > scores[b] || scores[a] == scores[b] && winsTie(a, b) }
	var top []int
	for i, score := range scores {
		if score <= 0 || n <= 0 || len(top) == n && !beats(i, top[n-1]) {
			continue
		}
		top = slices.Insert(top, sort.Search(len(top), func(at int) bool { return beats(i, top[at]) }), i)
		top = top[:min(len(top), n)]
	}
	return top
}
