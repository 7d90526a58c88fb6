package backlog

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"

	"hench/internal/core"
	"hench/internal/engine"
	"hench/internal/shell"
)

// Options says which tasks a run takes, and how.
type Options struct {
	// Prefix is the project's folder from the repo's root: empty, or ending in a slash.
	Prefix string

	Task       string // goes first, with a fresh count of failures, whatever its blockers and though it was declined
	Epic       string // as for View.Filter
	EpicByEpic bool   // stay in an epic while it has a task that is ready
	Tags       []string

	ResetDeferred bool // deferred and failing tasks become pending, and every count and decline is cleared
	DryRun        bool // select as a run would, and write nothing

	// PullRequests says that work goes to review, where later tasks can be stacked on it.
	PullRequests bool `json:",omitempty"`

	Context     string       // the context file's text
	MaxAttempts int          // replaces the backlog's, if set
	Warn        func(string) `json:"-"` // takes each problem, once

	// Code, if set, returns a brief's part about the code. The query is the task's text, title first.
	Code func(query string, a engine.Attempt) string `json:"-"`

	// Parallel says that several tasks run at once, and so are chosen to keep out of each other's way.
	Parallel bool
	// Beside lists the tasks that are running on other machines.
	Beside []core.ItemID
	// Likely, if set, returns the files that the task with this text will probably change.
	Likely func(query string) []string `json:"-"`
}

// Source gives a backlog's tasks to the engine.
type Source struct {
	backlog *Backlog
	opts    Options
	file    *File // nil for a Rex store

	first  core.ItemID // goes before the order, until it is taken
	epic   core.ItemID // of the task that was taken last
	fresh  core.ItemID // the task whose count starts again
	begun  bool        // the resets are on disk
	leases map[core.ItemID]*lease
	warned map[string]bool
	likely map[core.ItemID][]string
}

var _ engine.Source = (*Source)(nil)

// NewSource checks the options against the backlog. Nothing is written before the first Next,
// so a run that is refused for another reason leaves no trace.
func NewSource(b *Backlog, opts Options) (*Source, error) {
	if opts.MaxAttempts > 0 {
		b.MaxAttempts = opts.MaxAttempts
	}
	b.Stacks = opts.PullRequests
	s := &Source{backlog: b, opts: opts, leases: map[core.ItemID]*lease{}, warned: map[string]bool{}, likely: map[core.ItemID][]string{}}
	v, _, err := s.view()
	if err != nil {
		return nil, err
	}
	s.file = v.File()
	if opts.Task != "" {
		t, err := v.Find(opts.Task)
		if err != nil {
			return nil, err
		}
		if err := s.admit(v, t); err != nil {
			return nil, err
		}
		s.first, s.fresh = t.ID, t.ID
	}
	return s, nil
}

// admit checks a task that the user has asked for by name.
func (s *Source) admit(v *View, t *Task) error {
	n := v.index.node(t)
	claim, claimed := v.claims[t.ID]
	var refusal string
	switch {
	case t.Level == LevelEpic:
		refusal = "is an epic; to run its tasks: " + v.File().Command("run --loop --epic "+shell.Quote(t.ID))
	case !t.IsUnit():
		refusal = "is a feature; name one of its tasks instead"
	case n.status == Completed:
		refusal = "is completed already; to open it again: " + v.File().MoveCommand(t.ID, Pending) + " --force"
	case v.AwaitsAcceptance(t):
		refusal = v.WhyNotReady(t)
	case !n.status.Workable():
		refusal = fmt.Sprintf("is %s; to open it: %s", n.status, v.File().MoveCommand(t.ID, Pending))
	case t.hasOpenChild() && !v.hasPendingWork(n):
		refusal = "has open subtasks; name one of them, and it completes with the last"
	case v.index.contents.Incomplete[t], v.obstacle(n) == awaitsReviews:
		refusal = v.WhyNotReady(t)
	case v.Pull(t).State == InReview, v.Pull(t).isClaimed():
		refusal = v.Pull(t).describe(t.ID, v.File())
	case t.Withheld != "":
		refusal = t.Withheld
	case v.Question(t) != nil:
		refusal = v.Question(t).describe(t.ID, v.File())
	case claimed && !claim.Mine:
		refusal = claim.describe() + "; wait for it, or choose another task"
	}
	if refusal != "" {
		return fmt.Errorf("%q %s", t.Title, refusal)
	}
	switch {
	case n.barrier != nil:
		s.warn(fmt.Sprintf("%q %s; running it all the same", t.Title, v.describeBarrier(n)))
	case v.obstacle(n) == awaitsMerge:
		s.warn(fmt.Sprintf("%q follows %q, whose work this branch lacks; running it all the same", t.Title, v.unmergedBlocker(n).Title))
	case v.waitsItsTurn(n):
		s.warn(fmt.Sprintf("%q follows %q in the file; running it all the same", t.Title, v.front().Title))
	}
	return nil
}

// view reads the backlog as this run sees it: with its resets, written or not.
func (s *Source) view() (*View, Filter, error) {
	v, err := s.backlog.view(s.opts.ResetDeferred && !s.begun)
	if err != nil {
		return nil, Filter{}, err
	}
	if !s.begun {
		v.forgive(s.fresh)
	}
	for _, problem := range v.Problems() {
		s.warn(problem.String())
	}
	filter, err := v.Filter(s.opts.Epic, s.opts.Tags)
	if filter.Epic != nil {
		s.opts.Epic = string(filter.Epic.ID) // the title may be edited during the run
	}
	return v, filter, err
}

func (s *Source) warn(text string) {
	if s.opts.Warn != nil && !s.warned[text] {
		s.warned[text] = true
		s.opts.Warn(text)
	}
}

// Ready returns the tasks that the run could start with, in order.
func (s *Source) Ready() ([]*Task, error) {
	v, filter, err := s.view()
	if err != nil {
		return nil, err
	}
	tasks := slices.DeleteFunc(v.Ready(filter), func(t *Task) bool { return t.ID == s.first })
	if first := s.firstTask(v); first != nil {
		tasks = slices.Insert(tasks, 0, first)
	}
	return tasks, nil
}

// Backlog is the one that the source takes its tasks from.
func (s *Source) Backlog() *Backlog { return s.backlog }

// StartWith puts one of the tasks of Ready first.
func (s *Source) StartWith(id core.ItemID) { s.first = id }

// Waiting says in a few sentences why the run's open tasks are not ready, but for those of Decisions.
func (s *Source) Waiting() ([]string, error) {
	v, filter, err := s.view()
	if err != nil {
		return nil, err
	}
	return v.waiting(filter, awaitsAcceptance), nil
}

// Decisions lists what agents have left to the user, as of the end of a run.
func (s *Source) Decisions(run string) ([]Decision, error) {
	v, _, err := s.view()
	if err != nil {
		return nil, err
	}
	return v.Decisions(run), nil
}

// Paths lists the store's files and folders, from the repo's root.
func (s *Source) Paths() []string { return FromRepoRoot(s.opts.Prefix, s.backlog.Store.Paths()) }

// FromRepoRoot turns a store's paths into those of the repo, given the project's folder there.
func FromRepoRoot(prefix string, paths []string) []string {
	prefixed := make([]string, len(paths))
	for i, name := range paths {
		prefixed[i] = path.Join(prefix, name)
	}
	return prefixed
}

// Next implements engine.Source.
func (s *Source) Next(ctx context.Context, skip []core.ItemID) (*engine.Selection, error) {
	if err := s.begin(); err != nil {
		return nil, err
	}
	v, filter, err := s.view()
	if err != nil {
		return nil, err
	}
	if s.epic == "" && len(skip) > 0 { // another machine took the last task
		if last := v.index.byID[skip[len(skip)-1]]; last != nil {
			s.epic = last.root().ID
		}
	}
	passed := make(map[core.ItemID]bool, len(skip)+len(s.leases))
	for _, id := range slices.AppendSeq(slices.Clone(skip), maps.Keys(s.leases)) {
		passed[id] = true
	}

	for {
		t := s.choose(v, filter, passed)
		if t == nil {
			return nil, nil //nolint:nilnil // the interface's word for nothing ready
		}
		passed[t.ID] = true
		err := s.take(t)
		if errors.Is(err, ErrClaimed) && t.ID != s.first {
			continue // someone was quicker
		}
		if err != nil {
			return nil, fmt.Errorf("claim task %q: %w", t.ID, err)
		}
		// Another run lands a task before it drops its claim, so only now can this be sure.
		if done, err := s.doneMeanwhile(t); err != nil || done {
			if err := errors.Join(err, s.Release(ctx, t.ID, engine.ReleaseInfo{})); err != nil {
				return nil, err
			}
			continue
		}
		s.first, s.epic = "", t.root().ID
		held := s.leases[t.ID].task // the run keeps its id and title to the end
		return &engine.Selection{
			Item:  core.Item{ID: held.ID, Title: held.Title, Failures: v.History(t).Failures},
			Saved: t.Run, Earlier: s.earlier(t, v.History(t)),
			Remaining: 1 + v.countOpen(filter, passed),
		}, nil
	}
}

// TakeInReview takes a task for further work on its pull request. Digest is that of what is asked now. It may fail with ErrClaimed.
func (s *Source) TakeInReview(t *Task, digest string) (*engine.Selection, error) {
	if err := s.take(t); err != nil {
		return nil, err
	}
	held := s.leases[t.ID].task
	selection := &engine.Selection{Item: core.Item{ID: held.ID, Title: held.Title}, Saved: t.Run, Remaining: 1, FollowUp: true}
	history, err := s.backlog.Ledger.history(t.ID)
	if history.Pending.Answers(digest) {
		selection.Earlier = engine.Earlier{Pending: history.Pending, Shelf: history.Shelf}
	}
	return selection, err
}

// PutBack releases a task on which no work has begun. One that the user has named stays first.
func (s *Source) PutBack(ctx context.Context, id core.ItemID) error {
	if id == s.fresh {
		s.first = id
	}
	return s.Release(ctx, id, engine.ReleaseInfo{})
}

// doneMeanwhile reports whether another run has landed a task since it was chosen.
func (s *Source) doneMeanwhile(t *Task) (bool, error) {
	e := s.backlog.Elsewhere
	if t.ID == s.first || e == nil || len(e.branches) == 0 {
		return false, nil
	}
	v, _, err := s.view()
	if err != nil {
		return false, err
	}
	n := v.index.byID[t.ID]
	return n == nil || n.status.Closed() || v.elsewhere[n] != "", nil
}

func (s *Source) choose(v *View, filter Filter, passed map[core.ItemID]bool) *Task {
	if first := s.firstTask(v); first != nil && !passed[first.ID] {
		return first
	}
	candidates := slices.DeleteFunc(v.candidates(filter), func(c candidate) bool { return passed[c.ID] || s.followsParent(c.node) })
	elsewhere := func(c candidate) bool { return c.root().ID != s.epic }
	if s.opts.EpicByEpic && slices.ContainsFunc(candidates, func(c candidate) bool { return !elsewhere(c) }) {
		candidates = slices.DeleteFunc(candidates, elsewhere)
	}
	if s.opts.Parallel {
		return s.firstBeside(v, candidates)
	}
	return v.first(candidates)
}

// followsParent reports whether the run has one of a task's ancestors in hand.
// That would complete with its last subtask, before its own work had landed.
func (s *Source) followsParent(n *node) bool {
	for n = n.parent; n != nil; n = n.parent {
		if s.leases[n.ID] != nil || slices.Contains(s.opts.Beside, n.ID) {
			return true
		}
	}
	return false
}

func (s *Source) firstTask(v *View) *Task {
	if n := v.index.byID[s.first]; n != nil && n.status.Workable() {
		return n.Task
	}
	return nil
}

// countOpen counts the tasks that are ready, or may become so as their blockers land.
func (v *View) countOpen(f Filter, passed map[core.ItemID]bool) int {
	count := 0
	for _, n := range v.index.nodes {
		if o := v.obstacle(n); (o == noObstacle || o == hasOpenBlocker || o == waitsItsTurn) && f.keeps(n.Task) && !passed[n.ID] {
			count++
		}
	}
	return count
}

// begin writes the resets that the options ask for.
func (s *Source) begin() error {
	if s.begun || s.opts.DryRun {
		return nil
	}
	if s.opts.ResetDeferred {
		if err := s.backlog.resetDeferred(); err != nil {
			return err
		}
	}
	if s.fresh != "" {
		if err := s.backlog.Ledger.forgive(s.fresh); err != nil {
			return err
		}
	}
	s.begun = true
	return s.dropPendingOfClosed()
}
