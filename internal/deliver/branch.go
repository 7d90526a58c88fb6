// Package deliver puts tested work on a branch.
package deliver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"hench/internal/core"
	"hench/internal/engine"
	"hench/internal/git"
	"hench/internal/slot"
	"hench/internal/slot/ignored"
)

// Branch is the engine.Delivery that lands each piece of work as one commit, with its task's new status.
type Branch struct {
	Repo    *git.Repo // required
	Target  Target    // required
	Backlog *Backlog  // nil for a source that keeps no files
	Sign    bool
	// Note, if set, records how far a landing has come, for recovery after a crash.
	Note func(Note) error
	// Publish pushes a commit of a branch.
	Publish func(ctx context.Context, branch git.Branch, commit git.Hash) error

	landing sync.Mutex // landings take turns

	mu            sync.Mutex
	generated     git.Hash
	last          engine.Base
	lastCandidate git.Hash // the candidate that became the commit in last
}

// Target is where a branch is kept.
type Target interface {
	// Find reads the branch that work lands on now.
	Find(ctx context.Context) (Place, error)
	// Move fails with engine.ErrBranchMoved if the branch is no longer at the move's place,
	// and with errDiverted if the work is to land on another branch.
	Move(ctx context.Context, m Move) (final bool, err error)
	// KeepGenerated saves the branch's generated files.
	KeepGenerated(ctx context.Context, branch git.Branch, commit git.Hash) error
}

// Place is a branch as it stands.
type Place struct {
	Branch git.Branch
	git.BranchState
}

// Move takes a branch from its place to a commit.
type Move struct {
	From   Place
	To     git.Hash
	Reason string // for the reflog
	// Work lists the paths that the work changes.
	Work []string
	// Written lists the backlog's files that already have the commit's content in the branch's checkout.
	Written []string
}

// Note is a landing that is under way. The zero value says that none is.
type Note struct {
	Attempt string     `json:"attempt,omitempty"`
	Branch  git.Branch `json:"branch,omitempty"`
	// From and To are set once the commit is made, and before the branch moves to it.
	From git.Hash `json:"from,omitempty"`
	To   git.Hash `json:"to,omitempty"`
	// Ahead lists the other attempts that land in the same move.
	Ahead []NotedCommit `json:"ahead,omitempty"`
}

// NotedCommit is an attempt in a landing, with its commit once that is made.
type NotedCommit struct {
	Attempt string   `json:"attempt"`
	Commit  git.Hash `json:"commit,omitempty"`
}

// CommitOf reports whether an attempt is in the landing, and returns any commit that has been made for it.
func (n Note) CommitOf(attempt string) (_ git.Hash, inLanding bool) {
	for _, noted := range append(n.Ahead, NotedCommit{n.Attempt, n.To}) {
		if noted.Attempt == attempt {
			return noted.Commit, true
		}
	}
	return "", false
}

// noteOf describes some landings. The receipts are nil until their commits have been made.
func noteOf(landings []engine.Landing, place Place, receipts []engine.Receipt) Note {
	commits := make([]NotedCommit, len(landings))
	for i, l := range landings {
		commits[i].Attempt = l.Attempt.ID
	}
	note := Note{Branch: place.Branch}
	for i, receipt := range receipts {
		commits[i].Commit = receipt.Commit
		note.From = place.Tip
	}
	last := len(commits) - 1
	note.Attempt = commits[last].Attempt
	note.To = commits[last].Commit
	note.Ahead = commits[:last:last]
	return note
}

var errDiverted = errors.New("the work is to land on another branch")

// Base implements engine.Delivery.
func (b *Branch) Base(ctx context.Context, _ core.ItemID) (engine.Base, error) {
	place, err := b.Target.Find(ctx)
	return engine.Base{Branch: place.Branch, Commit: place.Tip, Tree: place.Tree}, err
}

// Generated implements engine.Delivery.
func (b *Branch) Generated() git.Hash {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.generated
}

// SetGenerated says which files the branch's earlier work has generated.
func (b *Branch) SetGenerated(commit git.Hash) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.generated = commit
}

// Push implements engine.Delivery.
func (b *Branch) Push(ctx context.Context) (git.Hash, error) {
	b.mu.Lock()
	last := b.last
	b.mu.Unlock()
	return last.Commit, b.Publish(ctx, last.Branch, last.Commit)
}

// Deliver implements engine.Delivery.
func (b *Branch) Deliver(ctx context.Context, landings []engine.Landing) ([]engine.Receipt, error) {
	b.landing.Lock()
	defer b.landing.Unlock()
	// Nothing may be selected while the backlog says that a task is done and the branch does not.
	defer b.Backlog.lock()()

	place, err := b.findFor(ctx, landings[0].Candidate)
	if err != nil {
		return nil, err
	}
	if err := b.note(noteOf(landings, place, nil)); err != nil {
		return nil, err
	}
	receipts, err := b.commitAndMove(ctx, landings, place, b.Backlog.complete)
	if errors.Is(err, errDiverted) {
		if place, err = b.findFor(ctx, landings[0].Candidate); err == nil {
			receipts, err = b.commitAndMove(ctx, landings, place, nil)
		}
	}
	if err != nil {
		for _, l := range slices.Backward(landings) {
			if undoErr := b.Backlog.reopen(ctx, l.Attempt); undoErr != nil {
				return nil, fmt.Errorf("open the task again after %v: %w", err, undoErr) //nolint:errorlint // the caller must not go on
			}
		}
		return nil, errors.Join(err, b.note(Note{}))
	}
	for i, l := range landings {
		b.keepLanded(ctx, l, receipts[i])
	}
	return receipts, nil
}

// findFor reads the branch.
// It fails with engine.ErrBranchMoved if the branch differs from the candidate's base in more than the backlog's files.
func (b *Branch) findFor(ctx context.Context, c slot.Candidate) (Place, error) {
	place, err := b.Target.Find(ctx)
	if err != nil {
		return place, err
	}
	followsLast := c.Onto == b.lastCandidate && place.Tip == b.last.Commit
	if c.Onto == place.Tip || followsLast {
		return place, nil
	}
	changes, err := b.Repo.Changes(ctx, c.Onto, place.Tip)
	if slices.ContainsFunc(changes, func(change git.Change) bool { return !b.Backlog.holds(change.Path) }) {
		return place, engine.ErrBranchMoved
	}
	return place, err
}

// commitAndMove makes a commit for each landing, and moves the branch to the last.
// It calls complete, if that is set, just before each commit, so that each holds its own task's status.
func (b *Branch) commitAndMove(ctx context.Context, landings []engine.Landing, place Place, complete func(context.Context, engine.Attempt, Place) error) ([]engine.Receipt, error) {
	move := Move{From: place}
	receipts := make([]engine.Receipt, len(landings))
	var files changedFiles
	var err error
	for i, l := range landings {
		if complete != nil {
			if err := complete(ctx, l.Attempt, place); err != nil {
				return nil, &engine.ItemError{Item: l.Attempt.Item.ID, Err: err}
			}
		}
		if receipts[i].Base, files, err = b.commit(ctx, l, place); err != nil {
			return nil, err
		}
		place.Tip = receipts[i].Commit
		subject, _, _ := strings.Cut(l.Message, "\n")
		move.To = place.Tip
		move.Reason = slot.ReflogPrefix + strings.ToValidUTF8(subject[:min(len(subject), 200)], "")
		move.Work = append(move.Work, l.Work.Paths...)
	}
	if err := b.note(noteOf(landings, move.From, receipts)); err != nil {
		return nil, err
	}

	if files.inCheckout {
		move.Written = files.paths
	}
	final, err := b.Target.Move(ctx, move)
	if err != nil {
		return nil, err
	}
	if !files.inCheckout && len(files.paths) > 0 {
		_ = b.Backlog.repo().UpdateIndex(ctx, files.paths) // after a failure the next commit takes the same files again, which is harmless
	}
	for i := range receipts {
		receipts[i].Final = final
	}
	return receipts, nil
}

// commit makes the commit for one landing. It also returns the backlog's changed files, which the commit holds.
func (b *Branch) commit(ctx context.Context, l engine.Landing, place Place) (engine.Base, changedFiles, error) {
	tree, files, err := b.treeFor(ctx, l.Candidate, place)
	if err != nil {
		return engine.Base{}, files, fmt.Errorf("add the task's status to its work: %w", err)
	}
	parent := place.Tip
	if l.Work.Pushed != "" && l.Work.Base == place.Tip {
		parent = l.Work.Pushed
	}
	commit, err := b.Repo.CommitTree(ctx, git.NewCommit{Tree: tree, Parent: parent, Message: l.Message, Sign: b.Sign})
	if err != nil {
		return engine.Base{}, files, fmt.Errorf("make the commit: %w", err)
	}
	return engine.Base{Branch: place.Branch, Commit: commit, Tree: tree}, files, nil
}

// treeFor is the branch's tree with the candidate's changes and the backlog's. It is built in an index of its own.
func (b *Branch) treeFor(ctx context.Context, c slot.Candidate, place Place) (tree git.Hash, files changedFiles, err error) {
	if b.Backlog == nil && c.Onto == place.Tip {
		return c.Tree, files, nil
	}
	err = cmp.Or(b.Backlog.repo(), b.Repo).Whole().WithScratchIndex(func(scratch *git.Repo) (err error) {
		var beside errgroup.Group
		beside.Go(func() error { return scratch.MergeIndex(ctx, place.Tip, c.Onto, c.Commit) })
		files, err = b.Backlog.changedFiles(ctx, place)
		if err := errors.Join(err, beside.Wait()); err != nil {
			return err
		}
		if err := scratch.UpdateIndex(ctx, files.paths); err != nil {
			return err
		}
		tree, err = scratch.WriteTree(ctx)
		return err
	})
	return tree, files, err
}

// keepLanded remembers a landing, and saves its generated files.
// The work has landed, so a failure only costs later tasks those files.
func (b *Branch) keepLanded(ctx context.Context, l engine.Landing, receipt engine.Receipt) {
	generated := b.Generated()
	if l.Work.Generated != "" {
		if folded, err := ignored.Fold(ctx, b.Repo, slot.Layers(generated, l.Work.Generated), receipt.Commit); err == nil {
			generated = folded
			_ = b.Target.KeepGenerated(ctx, receipt.Branch, folded)
		}
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.generated = generated
	b.last = receipt.Base
	b.lastCandidate = l.Candidate.Commit
}

func (b *Branch) note(n Note) error {
	if b.Note == nil {
		return nil
	}
	return b.Note(n)
}
