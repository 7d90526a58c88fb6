package rank

import (
	"context"
	"math"
	"slices"
	"strings"

	"hench/internal/git"
)

const (
	historyLength  = 1000 // commits
	maxCommitFiles = 30   // a sweeping commit says little about any one file
	maxMessage     = 4000 // bytes
	votingCommits  = 20
	recentCommits  = 100
)

// history is the recent commits, newest first, and an index of their messages.
type history struct {
	commits  []git.PastCommit
	messages field
}

func newHistory(commits []git.PastCommit) history {
	h := history{commits: commits}
	for _, c := range commits {
		h.messages.add(countTerms(c.Message))
	}
	return h
}

// refreshHistory reads the recent commits. It calls loaded, which waits for the cache, before it looks at the index.
// It ignores git's errors, as before the first commit, since ranking works without a history.
func (x *Index) refreshHistory(ctx context.Context, loaded func()) {
	hashes, _ := x.repo.RecentCommits(ctx, historyLength)
	loaded()
	if ctx.Err() != nil || slices.EqualFunc(hashes, x.history.commits, func(h git.Hash, c git.PastCommit) bool { return h == c.Hash }) {
		return
	}
	known := map[git.Hash]git.PastCommit{}
	for _, c := range x.history.commits {
		known[c.Hash] = c
	}
	added, _ := x.repo.PastCommits(ctx, slices.DeleteFunc(slices.Clone(hashes), func(h git.Hash) bool { return known[h].Hash != "" }))
	for _, c := range added {
		if len(c.Paths) > maxCommitFiles {
			c.Message = ""
			c.Paths = nil
		}
		c.Message = c.Message[:min(len(c.Message), maxMessage)]
		known[c.Hash] = detached(c)
	}
	var commits []git.PastCommit
	for _, h := range hashes {
		if c, ok := known[h]; ok {
			commits = append(commits, c)
		}
	}
	h := newHistory(commits)
	x.mu.Lock()
	defer x.mu.Unlock()
	x.history = h
	x.unsaved += len(added)
}

// detached copies a commit's strings, which would otherwise keep all of git's output in memory.
func detached(c git.PastCommit) git.PastCommit {
	c.Hash = git.Hash(strings.Clone(string(c.Hash)))
	c.Message = strings.Clone(c.Message)
	for i, name := range c.Paths {
		c.Paths[i] = strings.Clone(name)
	}
	return c
}

// historyScores scores each file by the commits that changed it, among those whose messages best match the query.
func (x *Index) historyScores(query []weighted) []float32 {
	votes := make([]float32, len(x.Files))
	scores, _ := x.history.messages.score(query)
	for _, i := range best(scores, votingCommits, func(a, b int) bool { return a < b }) {
		paths := x.history.commits[i].Paths
		for _, name := range paths {
			if number, known := x.numbers[name]; known && x.hasText(number) {
				votes[number] += scores[i] * scores[i] / float32(math.Sqrt(float64(len(paths))))
			}
		}
	}
	return scaled(votes)
}

// recency scores each file by its last change: 1 for the latest commit, and a half for ten commits before that.
func (x *Index) recency() []float32 {
	recency := make([]float32, len(x.Files))
	for age, c := range x.history.commits[:min(len(x.history.commits), recentCommits)] {
		for _, name := range c.Paths {
			if number, known := x.numbers[name]; known && recency[number] == 0 {
				recency[number] = 1 / (1 + float32(age)/10)
			}
		}
	}
	return recency
}
