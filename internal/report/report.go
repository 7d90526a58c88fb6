// Package report tells what runs have done: what needs the user, what landed, and where the time and money went.
// It only reads, from the journals, the records and git.
package report

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"hench/internal/core"
	"hench/internal/git"
	"hench/internal/journal"
)

// maxListed bounds the lists that people read, and so the commits that git is asked about.
const maxListed = 100

// Report covers one or more runs. As JSON, it is what `hench report --json` prints.
type Report struct {
	Project  string    `json:"project"`
	Made     time.Time `json:"generatedAt"`
	Runs     []*Run    `json:"runs"` // oldest first, as are the commits
	Needs    []Need    `json:"needsYou"`
	Landed   []*Commit `json:"landed"`
	Spending Spending  `json:"spending"`
}

// Commit is work that landed.
type Commit struct {
	Hash     string          `json:"hash"`
	Subject  string          `json:"subject"`
	Time     time.Time       `json:"landedAt"`
	Run      string          `json:"runId"`
	Task     core.ItemID     `json:"taskId"`
	Attempt  string          `json:"attemptId"`
	Summary  string          `json:"summary,omitempty"`
	Criteria []string        `json:"criteria,omitempty"`
	Proof    core.Proof      `json:"proof"`
	Gate     string          `json:"gateCommand,omitempty"`
	Review   *journal.Review `json:"review"`
	Score    *journal.Score  `json:"score,omitempty"`
	Diff     *DiffSize       `json:"diff"`               // null when not measured
	UndoneBy string          `json:"undoneBy,omitempty"` // the commit on this branch that reverts it
	// Usage covers the attempts of its run that led to it, those that failed too.
	Usage journal.Sum `json:"usage"`
}

// DiffSize is how much a commit changed.
type DiffSize struct {
	Files    int `json:"files"`
	Inserted int `json:"inserted"`
	Removed  int `json:"removed"`
}

// Reader makes reports about one repository.
type Reader struct {
	Repo     *git.Repo
	StateDir string
	Now      time.Time
}

// Read reports on the runs in scope. Needs that are a source's to know are added with AddNeeds.
func (rd Reader) Read(ctx context.Context, scope Scope) (*Report, error) {
	runs, err := rd.runs(scope)
	if err != nil {
		return nil, err
	}
	r := &Report{Made: rd.Now.UTC(), Runs: runs, Needs: []Need{}, Landed: []*Commit{}, Spending: tally(runs)}
	for _, run := range runs {
		r.Landed = append(r.Landed, run.commits...)
	}
	slices.SortStableFunc(r.Landed, func(a, b *Commit) int { return a.Time.Compare(b.Time) })
	eachAtOnce(latest(r.Landed, maxListed), func(c **Commit) { rd.inspect(ctx, *c) })
	rd.findReverts(ctx, r.Landed)

	branches, err := rd.waitingBranches(ctx, runs)
	r.AddNeeds(slices.Concat(branches, runNeeds(runs))...)
	return r, err
}

func (rd Reader) records() journal.Records { return journal.RecordsIn(rd.StateDir) }

// inspect adds what the journal does not hold. A commit or a record may have been pruned since.
func (rd Reader) inspect(ctx context.Context, c *Commit) {
	if stats, err := rd.Repo.Stats(ctx, c.parent(), git.Hash(c.Hash)); err == nil {
		c.Diff = &DiffSize{Files: stats.Added + stats.Updated + stats.Deleted, Inserted: stats.Inserted, Removed: stats.Removed}
	}
	if record, err := rd.records().Load(c.Attempt); err == nil && c.Review == nil {
		c.Review = record.Review // a gate-only retry inherits one
	}
}

// findReverts goes by the line that both `hench undo` and `git revert` write.
func (rd Reader) findReverts(ctx context.Context, landed []*Commit) {
	const mark = "This reverts commit "
	if len(landed) == 0 {
		return
	}
	oldest := latest(landed, maxListed)[0]
	reverts, _ := rd.Repo.Log(ctx, git.Range{From: "HEAD", Merged: true, Not: []git.Hash{git.Hash(oldest.Hash)}, Grep: mark, Max: maxListed}) // it may have been pruned
	for _, revert := range reverts {
		for _, c := range latest(landed, maxListed) {
			if strings.Contains(revert.Message, mark+c.Hash) {
				c.UndoneBy = string(revert.Hash)
			}
		}
	}
}

func (c *Commit) parent() git.Hash { return git.Hash(c.Hash + "^") }

func latest[T any](list []T, n int) []T { return list[max(0, len(list)-n):] }

func first[T any](list []T, n int) []T { return list[:min(len(list), n)] }

// eachAtOnce shares out the elements of a list among a few goroutines.
func eachAtOnce[T any](list []T, do func(*T)) {
	const workers = 4
	var group sync.WaitGroup
	for part := range slices.Chunk(list, len(list)/workers+1) {
		group.Go(func() {
			for i := range part {
				do(&part[i])
			}
		})
	}
	group.Wait()
}
