package pulls

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"hench/internal/core"
	"hench/internal/git"
)

const (
	// BranchPrefix starts the name of each pull request's branch.
	BranchPrefix = "hench/"

	recordRefs = "refs/hench/pulls/"
	// These hold the clone's copies of the remote's refs. hench never updates
	// the user's own remote-tracking branches.
	recordCopies = "refs/hench/remote/pulls/"
	branchCopies = "refs/hench/remote/heads/"
)

var (
	// errUnreachable says that the git remote gave no answer. A push may have arrived all the same.
	errUnreachable = errors.New("the remote cannot be reached")
	// errUnchanged is what a change returns when it has nothing to do.
	errUnchanged = errors.New("nothing to change")
)

// remote is the records of one backlog, and the branches that they name. It is safe for concurrent use.
type remote struct {
	repo     *git.Repo
	name     string
	folder   string // the backlog's folder under recordRefs
	base     git.Branch
	readOnly bool // changes stay in memory

	mu      sync.Mutex
	known   remoteState
	commits map[core.ItemID]git.Hash // the commit of each record
}

// remoteState is the remote at one moment. It and its records are never
// modified.
type remoteState struct {
	records  map[core.ItemID]*record
	branches map[git.Branch]git.Hash
}

func digest(text string, size int) string {
	sum := sha256.Sum256([]byte(text))
	return fmt.Sprintf("%x", sum[:size])
}

func (r *remote) state() remoteState {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.known
}

// fetch reads the remote anew.
func (r *remote) fetch(ctx context.Context) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.fetchLocked(ctx)
}

func (r *remote) fetchLocked(ctx context.Context) error {
	for asked := []string(nil); !slices.Equal(asked, r.refspecs()); { // A fetched record may name another base to fetch.
		asked = r.refspecs()
		err := r.repo.Fetch(ctx, r.name, asked...)
		if err != nil && ctx.Err() == nil {
			err = r.repo.Fetch(ctx, r.name, asked...) // Another hench command may have been updating the same refs.
		}
		if err != nil {
			return fmt.Errorf("%w: %w", errUnreachable, err)
		}
		if err := r.read(context.WithoutCancel(ctx)); err != nil {
			return err
		}
	}
	return nil
}

// refspecs returns what to fetch. Each is a pattern, since git fails on a plain
// name that the remote lacks.
func (r *remote) refspecs() []string {
	starts := []string{BranchPrefix, string(r.base)}
	for _, rec := range r.known.records {
		if rec.isOpen() {
			starts = append(starts, string(rec.Pull.Base))
		}
	}
	slices.Sort(starts)
	refspecs := []string{"+" + recordRefs + r.folder + "/*:" + recordCopies + r.folder + "/*"}
	for _, start := range slices.Compact(starts) {
		refspecs = append(refspecs, "+refs/heads/"+start+"*:"+branchCopies+start+"*")
	}
	return refspecs
}

func (r *remote) read(ctx context.Context) error {
	refs, err := r.repo.Refs(ctx, recordCopies+r.folder, branchCopies)
	if err != nil {
		return err
	}
	now := remoteState{records: map[core.ItemID]*record{}, branches: map[git.Branch]git.Hash{}}
	commits := map[core.ItemID]git.Hash{}
	for _, ref := range refs {
		if branch, ok := strings.CutPrefix(ref.Name, branchCopies); ok {
			now.branches[git.Branch(branch)] = ref.Hash
			continue
		}
		rec, err := decodeRecord(ref.Message)
		if err != nil {
			name := recordRefs + strings.TrimPrefix(ref.Name, recordCopies)
			return fmt.Errorf("read %s on %s: %w\nTo remove it: git push %[2]s --delete %[1]s", name, r.name, err)
		}
		now.records[rec.Task] = rec
		commits[rec.Task] = ref.Hash
	}
	r.known = now
	r.commits = commits
	return nil
}

// change edits a task's record, and may return a branch to move in the same
// push. A task with no record gets an empty one. If another run pushes first,
// the change is called again with the new state.
type change func(rec *record, now remoteState) (branch *git.Swap, err error)

// edit is update for a change to the record alone.
func (r *remote) edit(ctx context.Context, id core.ItemID, edit func(*record) error) error {
	return r.update(ctx, id, func(rec *record, _ remoteState) (*git.Swap, error) { return nil, edit(rec) })
}

// update makes a change on the remote. A record that is left empty is removed.
func (r *remote) update(ctx context.Context, id core.ItemID, change change) error {
	const maxFailures = 3
	ctx = context.WithoutCancel(ctx) // A cancelled push may or may not have arrived.
	r.mu.Lock()
	defer r.mu.Unlock()
	for failures := 0; ; {
		before := cmp.Or(r.known.records[id], &record{Version: recordVersion, Task: id}).clone()
		rec := before.clone()
		branch, err := change(rec, r.known)
		if errors.Is(err, errUnchanged) || err == nil && branch == nil && rec.equal(before) {
			return nil
		} else if err != nil {
			return err
		}
		swaps, err := r.swaps(ctx, rec, branch)
		if err != nil {
			return err
		}
		if !r.readOnly && swaps[0].From != swaps[0].To {
			err = r.repo.SwapRefs(ctx, nil, r.name, swaps)
		}
		if err == nil {
			r.note(rec, swaps)
			return nil
		}

		if err := r.fetchLocked(ctx); err != nil {
			return err
		}
		switch {
		case r.commits[id] == swaps[0].To: // The push arrived, and only its reply was lost.
			return nil
		// Someone else pushed first, so the change is tried on the new state.
		case r.commits[id] != swaps[0].From, branch != nil && r.known.branches[branchOf(*branch)] != branch.From:
		case failures+1 < maxFailures:
			failures++
		case git.IsRejected(err):
			return err
		default:
			return fmt.Errorf("%w: %w", errUnreachable, err)
		}
	}
}

func branchOf(swap git.Swap) git.Branch {
	return git.Branch(strings.TrimPrefix(swap.Ref, "refs/heads/"))
}

// swaps returns the ref updates for a change, with the record's first. The
// record's commit has the job's commits as parents, so that another machine
// fetches them with it.
func (r *remote) swaps(ctx context.Context, rec *record, branch *git.Swap) ([]git.Swap, error) {
	swaps := []git.Swap{{Ref: recordRefs + r.folder + "/" + digest(string(rec.Task), 10), From: r.commits[rec.Task]}}
	if branch != nil {
		swaps = append(swaps, *branch)
	}
	if rec.isEmpty() {
		return swaps, nil
	}
	message, err := rec.encode()
	if err != nil {
		return nil, err
	}
	commit := git.NewCommit{Message: message, ByHench: true}
	if commit.Tree, err = r.repo.EmptyTree(ctx); err != nil {
		return nil, err
	}
	if j := rec.Job; j != nil {
		commit.Also = []git.Hash{j.Onto, j.Head, j.Move}
	}
	swaps[0].To, err = r.repo.CommitTree(ctx, commit)
	return swaps, err
}

// note updates the known state after a successful push.
func (r *remote) note(rec *record, swaps []git.Swap) {
	now := remoteState{records: maps.Clone(r.known.records), branches: maps.Clone(r.known.branches)}
	now.records[rec.Task] = rec
	r.commits[rec.Task] = swaps[0].To
	if rec.isEmpty() {
		delete(now.records, rec.Task)
	}
	for _, swap := range swaps[1:] {
		now.branches[branchOf(swap)] = swap.To
	}
	r.known = now
}
