package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"hench/internal/atomicfile"
	"hench/internal/core"
	"hench/internal/engine"
	"hench/internal/git"
	"hench/internal/journal"
	"hench/internal/slot"
)

// fetchResults fetches the run's refs, and applies the results and the shared state
// that are new.
func (f *Follower) fetchResults(ctx context.Context) error {
	if err := f.Unlock(ctx); err != nil {
		return err
	}
	start := f.Spec.Start
	refs, err := f.Store.fetch(ctx, f.Spec.reads(f.Spec.Branch), runNames(start.RunID))
	if err != nil {
		return err
	}
	span := git.Range{From: f.Spec.commit, Not: []git.Hash{f.Spec.commit}}
	for name, ref := range refs {
		switch old := f.refs[name].Hash; {
		case name == tipName || name == sharedStateName(start.RunID) || ref.Hash == old:
		case name == archiveName(start.RunID):
			span.Also = append(span.Also, archived(ref)[len(archived(f.refs[name])):]...)
		case old != "":
			span.Also = append(span.Also, ref.Hash)
			span.Not = append(span.Not, old)
		default:
			span.Also = append(span.Also, ref.Hash)
		}
	}
	commits, err := f.Store.Repo.Log(ctx, span)
	results := make(map[git.Hash]result, len(commits))
	for _, commit := range commits {
		res, decodeErr := unpack[result](f.Spec, commit.Message)
		results[commit.Hash] = res
		err = cmp.Or(err, decodeErr)
	}
	if err != nil {
		return err
	}
	slices.SortFunc(commits, func(a, b git.Commit) int {
		first, second := results[a.Hash], results[b.Hash]
		return cmp.Or(cmp.Compare(first.Seq, second.Seq), cmp.Compare(second.Job, first.Job)) // A late result comes after the one that wrote it off.
	})
	for _, commit := range commits {
		if err := f.applyResult(ctx, commit.Hash, results[commit.Hash]); err != nil {
			return err
		}
	}
	f.refs = refs
	return f.takeLedger(ctx)
}

// applyResult adds a result to the clone's shelf, records and journal. It is
// safe to repeat.
func (f *Follower) applyResult(ctx context.Context, commit git.Hash, res result) error {
	if res.Job > 0 && res.Seq <= f.latest[res.Job].Seq {
		return nil
	}
	for _, shelf := range res.Shelves {
		if err := slot.Receive(ctx, f.Store.Repo, shelf); err != nil {
			return err
		}
	}
	if err := f.fileRecord(ctx, commit, res); err != nil {
		return err
	}
	f.addToJournal(res.eventList)
	if slices.ContainsFunc(res.events(), func(e journal.Event) bool { return e.Kind == journal.ItemEnd }) {
		f.ended = append(f.ended, res.Job)
	}
	switch {
	case res.Fault == "":
	case f.fault != nil:
		f.Journal.Warn(res.Fault)
	case res.Unready:
		f.fault = unreadyError(res.Fault)
	default:
		f.fault = errors.New(res.Fault)
	}
	delete(f.heard, res.Try)
	if res.Job > 0 {
		kept := result{eventList: eventList{Seq: res.Seq}}
		kept.Progress.Entry = res.Progress.Entry
		if res.Progress.Record != nil && res.Progress.Record.Status == journal.Running {
			kept.Progress.Record = res.Progress.Record
		}
		f.latest[res.Job] = kept
	}
	return nil
}

// unreadyError is an engine.SetupError from a worker.
type unreadyError string

func (e unreadyError) Error() string { return string(e) }
func (e unreadyError) Unwrap() error { return &engine.SetupError{} }

// fileRecord copies a result's record and its files into the clone.
func (f *Follower) fileRecord(ctx context.Context, commit git.Hash, res result) error {
	record := res.Progress.Record
	if record == nil {
		return nil
	}
	if !filepath.IsLocal(record.ID) {
		return fmt.Errorf("%q is not the id of an attempt", record.ID)
	}
	dir := f.Records.Path(record.ID, "")
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	for _, name := range res.Files {
		packed, err := f.Store.Repo.ReadFile(ctx, commit, name)
		var text []byte
		if err == nil {
			text, err = f.Spec.unpackFile([]byte(packed))
		}
		if err == nil {
			err = atomicfile.WriteUnsynced(filepath.Join(dir, filepath.Base(name)), f.Records.Secrets.ReplaceBytes(text), 0o666)
		}
		if err != nil {
			return err
		}
	}
	if f.Records.LinkDir != "" {
		journal.Link(dir, filepath.Join(f.Records.LinkDir, record.ID))
	}
	if res.Job == 0 { // The result came too late, and the run already has a record of the attempt.
		return nil
	}
	record.PID = os.Getpid()
	return f.Records.Save(record)
}

// collect copies all that an ended run has left on the remote, and then deletes
// the run's refs.
func (f *Follower) collect(ctx context.Context) error {
	if err := retryStep(ctx, f.fetchResults); err != nil {
		return err
	}
	if _, found := f.refs[sharedStateName(f.Spec.Start.RunID)]; !found {
		f.Journal.Warn("the run was collected elsewhere first, so its last records and shelves may be only there")
	}
	if f.Spec.locked() {
		f.Journal.Warn(fmt.Sprintf("%s has lost its part of the run's key, so this clone gets the run's commits and shelves, and none of its records", f.Broker))
	}
	for _, job := range slices.Sorted(maps.Keys(f.latest)) { // An aborted run has left its jobs open.
		progress := f.latest[job].Progress
		if parked := progress.Entry.Parked; parked.Ref != "" {
			shelf, err := slot.Reshelve(ctx, f.Store.Repo, parked.Commit, parked.Label)
			if err != nil {
				return err
			}
			f.Journal.Add(engine.Shelved(shelf))
		}
		if record := progress.Record; record != nil {
			record.Finish(core.Interrupted, f.Now())
			if err := f.Records.Save(record); err != nil {
				return err
			}
		}
	}
	if err := f.updateCheckout(ctx); err != nil {
		return err
	}
	return retryStep(ctx, f.deleteRefs)
}

// retryStep repeats a step that fails, as it does when a follower in another
// clone deletes the run's refs at the same time.
func retryStep(ctx context.Context, step func(context.Context) error) error {
	err := step(ctx)
	for tries := 1; err != nil && tries < pushTries && sleep(ctx, pushPause); tries++ {
		err = step(ctx)
	}
	return err
}

// FollowReason is the reflog message of a branch that is fast-forwarded to the
// remote's.
const FollowReason = "hench-fleet: follow the remote"

// updateCheckout fast-forwards the user's checkout if that overwrites nothing.
// It puts the backlog's changes that did not land in the checkout, or else on
// the shelf.
func (f *Follower) updateCheckout(ctx context.Context) error {
	repo, branch, tip := f.Store.Repo, git.Branch(f.Spec.Branch), f.refs[tipName].Hash
	shared, err := unpack[sharedState](f.Spec, f.refs[sharedStateName(f.Spec.Start.RunID)].Message)
	if err != nil || tip == "" {
		return err
	}
	var updated bool
	if f.Spec.Start.PullRequests { // Pull requests leave the branch where it is.
		head, _ := repo.Resolve(ctx, "HEAD")
		updated = head == tip && f.isOnBranch(ctx)
	} else {
		_ = repo.Fetch(ctx, f.Store.Remote, fmt.Sprintf("+%s:refs/remotes/%s/%s", branch.Ref(), f.Store.Remote, branch)) // This only keeps `git status` right.
		if updated = f.isOnBranch(ctx) && repo.FastForward(ctx, tip, FollowReason) == nil; !updated {
			f.Journal.Warn(fmt.Sprintf("your checkout could not follow %s/%s, which has the work\nTo take it, on %[2]s: git pull", f.Store.Remote, branch))
		}
	}
	if shared.Pending == "" {
		return nil
	}
	shelf, err := slot.Reshelve(ctx, repo, shared.Pending, slot.Label{Title: "Changes to the backlog", Reason: "no commit came to take them"})
	if err != nil {
		return err
	}
	if _, conflicts, err := moveEdits(ctx, repo, shared.Pending, tip, tip); updated && err == nil && len(conflicts) == 0 {
		if _, err := slot.Restore(ctx, repo, shelf); err == nil {
			f.Journal.Add(journal.Event{Kind: journal.Notice, Text: "changes to the backlog that no commit included are now in your checkout"})
			return repo.DeleteRef(ctx, shelf.Ref)
		}
	}
	f.Journal.Add(engine.Shelved(shelf))
	return nil
}

// deleteRefs deletes the run's refs from the remote. The shared state's removal
// tells the workers that the run is over. The spec goes last, so that an
// interrupted deletion can be finished.
func (f *Follower) deleteRefs(ctx context.Context) error {
	start := f.Spec.Start
	refs, err := f.Store.fetch(ctx, "", runNames(start.RunID), specName(f.Spec.Branch))
	if err != nil {
		return err
	}
	var swaps []git.Swap
	for _, name := range slices.Sorted(maps.Keys(refs)) {
		if strings.HasPrefix(name, runNames(start.RunID)) {
			swaps = append(swaps, git.Swap{Ref: remoteRefs + name, From: refs[name].Hash})
		}
	}
	if name := specName(f.Spec.Branch); refs[name].Hash == f.Spec.commit {
		swaps = append(swaps, git.Swap{Ref: remoteRefs + name, From: f.Spec.commit})
	}
	for swaps := range slices.Chunk(swaps, maxSwaps) {
		if err := f.swap(ctx, swaps...); err != nil {
			return err
		}
	}
	return errors.Join(os.RemoveAll(f.sharePath()), os.RemoveAll(f.syncedPath()))
}
