// Package report tells what runs have done: what needs the user, what landed, and where the time and money went.
// It only reads, from the journals, the records and git.
package report

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"hench/internal/core"
	"hench/internal/git"
	"hench/internal/journal"
)

// maxListed limits the lists that people read, and so the commits that git is
// asked about.
const maxListed = 100

// Report covers one or more runs. As JSON, it is what `hench report --json` prints.
type Report struct {
	Project string    `json:"project"`
	Made    time.Time `json:"generatedAt"`
	Runs    []*Run    `json:"runs"` // oldest first
	Needs   []Need    `json:"needsYou"`
	Landed  []*Commit `json:"landed"` // oldest first
	// Delivered is the commits that went to pull requests, oldest first.
	Delivered []*Commit `json:"delivered,omitempty"`
	Pulls     []*Pull   `json:"pulls,omitempty"`
	Label     string    `json:"label,omitempty"` // the label of the issues, if they are the backlog
	Issues    []Issue   `json:"issues,omitzero"`
	Spending  Spending  `json:"spending"`

	readyTasks      int
	howToRun        string
	omitsRecentRuns bool // it covers only the latest run, which is not the only one of the last day
}

// Commit is work that landed, or went to a pull request.
type Commit struct {
	Hash     string      `json:"hash"`
	Subject  string      `json:"subject"`
	Time     time.Time   `json:"landedAt"`
	Run      string      `json:"runId"`
	Task     core.ItemID `json:"taskId"`
	Attempt  string      `json:"attemptId"`
	Summary  string      `json:"summary,omitempty"`
	Criteria []string    `json:"criteria,omitempty"` // the task's criteria, as the backlog has them now
	journal.Labels
	Gate   string          `json:"gateCommand,omitempty"`
	Review *journal.Review `json:"review"`
	// SentBack has the titles of the must-fix findings on the earlier attempts
	// that led to the commit.
	SentBack []string       `json:"sentBack,omitempty"`
	Score    *journal.Score `json:"score,omitempty"`
	Diff     *DiffSize      `json:"diff"`               // null if it was not measured, as beyond the 100 commits that most need reading
	UndoneBy string         `json:"undoneBy,omitempty"` // the commit on this branch that reverts it
	// RevisedBy lists the commits on this branch that `hench revise` has made
	// for this one, oldest first.
	RevisedBy []string `json:"revisedBy,omitempty"`
	// Usage covers the attempts of the run that led to the commit, including
	// those that failed. If the run called no agent for it, Usage covers the
	// earlier attempts whose work it took up.
	Usage    journal.Sum `json:"usage"`
	Pull     int         `json:"pullRequest,omitempty"` // the number of the commit's pull request
	FollowUp bool        `json:"followUp,omitempty"`    // the pull request was open before this commit

	pull *Pull // nil for work that landed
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

// Read reports on the runs in scope. The caller adds the needs that only a
// backlog or a goal knows, with AddNeeds.
func (rd Reader) Read(ctx context.Context, scope Scope) (*Report, error) {
	files := rd.journalFiles()
	runs, err := rd.runs(files, scope)
	if err != nil {
		return nil, err
	}
	r := &Report{Made: rd.Now.UTC(), Runs: runs, Needs: []Need{}, Landed: []*Commit{}, Spending: tally(runs)}
	r.omitsRecentRuns = scope == (Scope{}) && len(files) > 1 && rd.Now.Sub(files[1].changed) < 24*time.Hour
	for _, run := range runs {
		if run.PullRequests {
			r.addPulls(run)
			r.Delivered = append(r.Delivered, run.commits...)
		} else {
			r.Landed = append(r.Landed, run.commits...)
		}
	}
	for _, commits := range [][]*Commit{r.Landed, r.Delivered} {
		slices.SortStableFunc(commits, func(a, b *Commit) int { return a.Time.Compare(b.Time) })
		rd.completeLabels(ctx, commits)
	}
	var group sync.WaitGroup
	landed := mostToRead(r.Landed, maxListed)
	if listed := slices.Concat(landed, mostToRead(r.Delivered, maxListed)); len(listed) > 0 {
		group.Go(func() { rd.measure(ctx, listed) })
		group.Go(func() { rd.findReviews(listed) })
	}
	if len(landed) > 0 {
		group.Go(func() { rd.findReverts(ctx, landed) })
		group.Go(func() { rd.findRevisions(ctx, landed) })
	}
	branches, err := rd.waitingBranches(ctx, runs)
	group.Wait()
	r.AddNeeds(slices.Concat(branches, commitNeeds(r.Landed), revisionNeeds(runs), runNeeds(runs))...)
	r.settlePulls()
	return r, err
}

// NoteReady has the report say how many tasks are ready, and which command runs them.
func (r *Report) NoteReady(count int, command string) {
	r.readyTasks = count
	r.howToRun = command
}

func byDoubt(a, b *Commit) int { return cmp.Compare(a.Doubt(), b.Doubt()) }

// mostToRead returns the n commits that most need reading, the most doubtful
// first. Among equals, it keeps the latest.
func mostToRead(commits []*Commit, n int) []*Commit {
	sorted := slices.SortedStableFunc(slices.Values(commits), byDoubt)
	if len(sorted) <= n {
		return sorted
	}
	from, _ := slices.BinarySearchFunc(sorted, sorted[n], byDoubt)
	to := n
	for to < len(sorted) && byDoubt(sorted[to], sorted[n]) == 0 {
		to++
	}
	return slices.Concat(sorted[:from], latest(sorted[from:to], n-from))
}

func (rd Reader) records() journal.Records { return journal.RecordsIn(rd.StateDir) }

// measure gives each commit its size, unless it has been pruned since.
func (rd Reader) measure(ctx context.Context, landed []*Commit) {
	all, _ := rd.Repo.StatsOfEach(ctx, hashesOf(landed)) // The report is still useful without the sizes.
	for _, c := range landed {
		if stats, ok := all[git.Hash(c.Hash)]; ok {
			c.Diff = &DiffSize{Files: stats.Added + stats.Updated + stats.Deleted, Inserted: stats.Inserted, Removed: stats.Removed}
		}
	}
}

// findReviews adds the review that a gate-only retry inherits, which only its record holds.
func (rd Reader) findReviews(landed []*Commit) {
	for _, c := range landed {
		if c.Review != nil {
			continue
		}
		if record, err := rd.records().Outline(c.Attempt); err == nil { // The record may have been cleaned away.
			c.Review = record.Review
			c.Reviewed = record.Labels().Reviewed
		}
	}
}

// findReverts marks the commits that are undone. It looks for the line that
// both `hench undo` and `git revert` write. A revert that has itself been
// reverted does not count.
func (rd Reader) findReverts(ctx context.Context, landed []*Commit) {
	const mark = "This reverts commit "
	oldest := slices.MinFunc(landed, func(a, b *Commit) int { return a.Time.Compare(b.Time) })
	reverts, _ := rd.Repo.Log(ctx, git.Range{From: "HEAD", Merged: true, Not: []git.Hash{git.Hash(oldest.Hash)}, Grep: mark, Max: maxListed}) // The oldest commit may have been pruned.
	undoneBy := map[string]string{}
	for _, revert := range reverts { // The newest comes first.
		if isUndone := undoneBy[string(revert.Hash)] != ""; isUndone {
			continue
		}
		for _, rest := range strings.Split(revert.Message, mark)[1:] {
			hashLength := len(rest) - len(strings.TrimLeft(rest, "0123456789abcdef"))
			undoneBy[rest[:hashLength]] = string(revert.Hash)
		}
	}
	for _, c := range landed {
		c.UndoneBy = undoneBy[c.Hash]
	}
}

func hashesOf(commits []*Commit) []git.Hash {
	hashes := make([]git.Hash, len(commits))
	for i, c := range commits {
		hashes[i] = git.Hash(c.Hash)
	}
	return hashes
}

func latest[T any](list []T, n int) []T { return list[max(0, len(list)-n):] }

func first[T any](list []T, n int) []T { return list[:min(len(list), n)] }

// eachAtOnce calls do for each element of a list, in a few goroutines.
func eachAtOnce[T any](list []T, do func(T)) {
	const workers = 4
	doAll := func(part []T) {
		for _, element := range part {
			do(element)
		}
	}
	share := min(len(list), len(list)/workers+1)
	var group sync.WaitGroup
	for part := range slices.Chunk(list[share:], max(share, 1)) {
		group.Go(func() { doAll(part) })
	}
	doAll(list[:share])
	group.Wait()
}
