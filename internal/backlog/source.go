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

	Task       string // runs first, even if it is stuck, blocked or declined
	Epic       string // as for View.Filter
	EpicByEpic bool   // stay in an epic while it has a task that is ready
	Tags       []string

	ResetDeferred bool // deferred and failing tasks become pending, and every count and decline is cleared
	DryRun        bool // select as a run would, and write nothing

	// PullRequests says that work goes to review, where later tasks can be stacked on it.
	PullRequests bool `json:",omitempty"`

	Context     string       // the context file's text
	MaxAttempts int          // if set, replaces Backlog.MaxAttempts
	Warn        func(string) `json:"-"` // is called once for each problem

	// Code, if set, returns a brief's part about the code. The query is the task's text, title first.
	Code func(query string, a engine.Attempt) string `json:"-"`

	// Parallel says that several tasks run at once, so tasks that share no files are preferred.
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

	first  core.ItemID // the task to select next, whatever the order
	epic   core.ItemID // the epic of the task that was taken last
	named  core.ItemID // the task that Options.Task names, whose failures are reset
	begun  bool        // the resets that the options ask for have been written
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
		if err := s.checkNamedTask(v, t); err != nil {
			return nil, err
		}
		s.first = t.ID
		s.named = t.ID
	}
	return s, nil
}

// checkNamedTask refuses a task that the user has named and that cannot run. It warns of blockers, which it overrides.
func (s *Source) checkNamedTask(v *View, t *Task) error {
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
	case v.waitsForStage(n):
		s.warn(fmt.Sprintf("%q follows %q in the file; running it all the same", t.Title, v.firstOpenStaged().Title))
	}
	return nil
}

// view reads the backlog as this run sees it, with the run's resets applied even before they are written.
func (s *Source) view() (*View, Filter, error) {
	v, err := s.backlog.view(s.opts.ResetDeferred && !s.begun)
	if err != nil {
		return nil, Filter{}, err
	}
	if !s.begun {
		v.resetFailures(s.named)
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

// Backlog returns the backlog that the source takes its tasks from.
func (s *Source) Backlog() *Backlog { return s.backlog }

// StartWith puts one of the tasks of Ready first.
func (s *Source) StartWith(id core.ItemID) { s.first = id }

// Waiting says in a few sentences why the run's open tasks are not ready.
// It leaves out the filed tasks, which Decisions lists.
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

// FromRepoRoot turns paths from the project's folder into paths from the repo's root.
// The prefix is the project's folder.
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
			return nil, nil //nolint:nilnil // engine.Source returns nil when nothing is ready
		}
		passed[t.ID] = true
		err := s.take(t)
		if errors.Is(err, ErrClaimed) && t.ID != s.first {
			continue // another run has just claimed the task
		}
		if err != nil {
			return nil, fmt.Errorf("claim task %q: %w", t.ID, err)
		}
		// Another run drops its claim only after it has landed the task, so this check is certain only once the claim is taken.
		if done, err := s.doneMeanwhile(t); err != nil || done {
			if err := errors.Join(err, s.Release(ctx, t.ID, engine.ReleaseInfo{})); err != nil {
				return nil, err
			}
			continue
		}
		s.first = ""
		s.epic = t.root().ID
		held := s.leases[t.ID].task // a detached copy, since the run keeps the id and the title until it ends
		return &engine.Selection{
			Item:  core.Item{ID: held.ID, Title: held.Title, Failures: v.History(t).Failures},
			Saved: t.Run, Earlier: s.earlierWork(t, v.History(t)),
			Remaining: 1 + v.countOpen(filter, passed),
		}, nil
	}
}

// TakeInReview takes a task for further work on its pull request. The digest is that of what the agent will be asked.
// It may fail with ErrClaimed.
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

// PutBack releases a task on which no work has begun. A task that the user has named stays first in the order.
func (s *Source) PutBack(ctx context.Context, id core.ItemID) error {
	if id == s.named {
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
	candidates := slices.DeleteFunc(v.candidates(filter), func(c candidate) bool { return passed[c.ID] || s.hasRunningAncestor(c.node) })
	elsewhere := func(c candidate) bool { return c.root().ID != s.epic }
	if s.opts.EpicByEpic && slices.ContainsFunc(candidates, func(c candidate) bool { return !elsewhere(c) }) {
		candidates = slices.DeleteFunc(candidates, elsewhere)
	}
	if s.opts.Parallel {
		return s.chooseParallel(v, candidates)
	}
	return v.first(candidates)
}

// hasRunningAncestor reports whether the run is working on an ancestor of n.
// If n ran now, the ancestor could complete with its last subtask before its own work had landed.
func (s *Source) hasRunningAncestor(n *node) bool {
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
		if o := v.obstacle(n); (o == noObstacle || o == hasOpenBlocker || o == waitsForStage) && f.keeps(n.Task) && !passed[n.ID] {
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
	if s.named != "" {
		if err := s.backlog.Ledger.resetFailures(s.named); err != nil {
			return err
		}
	}
	s.begun = true
	return s.dropPendingOfClosed()
}
