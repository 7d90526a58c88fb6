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
	"hench/internal/workspace"
)

// pull fetches the run's refs, and takes in the parcels and the books that are new.
func (f *Follower) pull(ctx context.Context) error {
	start := f.Spec.Start
	refs, err := f.Depot.fetch(ctx, start.Branch, runNames(start.RunID))
	if err != nil {
		return err
	}
	span := git.Range{From: f.Spec.commit, Not: []git.Hash{f.Spec.commit}}
	for name, ref := range refs {
		switch old := f.refs[name].Hash; {
		case name == tipName || name == booksName(start.RunID) || ref.Hash == old:
		case name == archiveName(start.RunID):
			span.Also = append(span.Also, archived(ref)[len(archived(f.refs[name])):]...)
		case old != "":
			span.Also, span.Not = append(span.Also, ref.Hash), append(span.Not, old)
		default:
			span.Also = append(span.Also, ref.Hash)
		}
	}
	commits, err := f.Depot.Repo.Log(ctx, span)
	parcels := make(map[git.Hash]parcel, len(commits))
	for _, commit := range commits {
		p, decodeErr := decode[parcel](commit.Message)
		parcels[commit.Hash], err = p, cmp.Or(err, decodeErr)
	}
	if err != nil {
		return err
	}
	slices.SortFunc(commits, func(a, b git.Commit) int {
		p, q := parcels[a.Hash], parcels[b.Hash]
		return cmp.Or(cmp.Compare(p.Seq, q.Seq), cmp.Compare(q.Job, p.Job)) // a late one follows that which wrote it off
	})
	for _, commit := range commits {
		if err := f.unpack(ctx, commit.Hash, parcels[commit.Hash]); err != nil {
			return err
		}
	}
	f.refs = refs
	return f.takeLedger()
}

// unpack may be called again for the same parcel.
func (f *Follower) unpack(ctx context.Context, commit git.Hash, p parcel) error {
	if p.Job > 0 && p.Seq <= f.latest[p.Job].Seq {
		return nil
	}
	for _, shelf := range p.Shelves {
		if err := workspace.Receive(ctx, f.Depot.Repo, shelf); err != nil {
			return err
		}
	}
	if err := f.fileRecord(ctx, commit, p); err != nil {
		return err
	}
	f.relate(p.story)
	if slices.ContainsFunc(p.events(), func(e journal.Event) bool { return e.Kind == journal.ItemEnd }) {
		f.ended = append(f.ended, p.Job)
	}
	switch {
	case p.Fault == "":
	case f.fault != nil:
		f.Journal.Warn(p.Fault)
	case p.Unready:
		f.fault = unreadyError(p.Fault)
	default:
		f.fault = errors.New(p.Fault)
	}
	delete(f.heard, p.Try)
	if p.Job > 0 {
		kept := parcel{story: story{Seq: p.Seq}}
		kept.Progress.Entry = p.Progress.Entry
		if p.Progress.Record != nil && p.Progress.Record.Status == journal.Running {
			kept.Progress.Record = p.Progress.Record
		}
		f.latest[p.Job] = kept
	}
	return nil
}

// unreadyError is a worker's engine.SetupError.
type unreadyError string

func (e unreadyError) Error() string { return string(e) }
func (e unreadyError) Unwrap() error { return &engine.SetupError{} }

func (f *Follower) fileRecord(ctx context.Context, commit git.Hash, p parcel) error {
	record := p.Progress.Record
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
	for _, name := range p.Files {
		text, err := f.Depot.Repo.ReadFile(ctx, commit, name)
		if err == nil {
			err = atomicfile.WriteUnsynced(filepath.Join(dir, filepath.Base(name)), []byte(text), 0o666)
		}
		if err != nil {
			return err
		}
	}
	if f.Records.LinkDir != "" {
		journal.Link(dir, filepath.Join(f.Records.LinkDir, record.ID))
	}
	if p.Job == 0 { // it came too late, and the run has its own account of the attempt
		return nil
	}
	record.PID = os.Getpid()
	return f.Records.Save(record)
}

// collect takes all that an ended run has left on the remote, and then clears that away.
func (f *Follower) collect(ctx context.Context) error {
	if err := besideOthers(ctx, f.pull); err != nil {
		return err
	}
	if _, found := f.refs[booksName(f.Spec.Start.RunID)]; !found {
		f.Journal.Warn("the run was collected elsewhere first, so its last records and shelves may be only there")
	}
	for _, job := range slices.Sorted(maps.Keys(f.latest)) { // a run that was aborted has not tidied up
		progress := f.latest[job].Progress
		if parked := progress.Entry.Shelf; parked.Ref != "" {
			if err := workspace.Receive(ctx, f.Depot.Repo, parked); err != nil {
				return err
			}
			f.Journal.Add(engine.Shelved(parked))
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
	return besideOthers(ctx, f.clearAway)
}

// besideOthers tries a step again, since it fails if a follower in another clone deletes the run's refs meanwhile.
func besideOthers(ctx context.Context, step func(context.Context) error) error {
	err := step(ctx)
	for tries := 1; err != nil && tries < pushTries && sleep(ctx, pushPause); tries++ {
		err = step(ctx)
	}
	return err
}

// updateCheckout moves the user's checkout on to the branch if that harms nothing, and gives it the backlog's changes that did not land.
func (f *Follower) updateCheckout(ctx context.Context) error {
	repo, branch, tip := f.Depot.Repo, git.Branch(f.Spec.Start.Branch), f.refs[tipName].Hash
	b, err := decode[books](f.refs[booksName(f.Spec.Start.RunID)].Message)
	if err != nil || tip == "" {
		return err
	}
	_ = repo.Fetch(ctx, f.Depot.Remote, fmt.Sprintf("+%s:refs/remotes/%s/%s", branch.Ref(), f.Depot.Remote, branch)) // only for `git status`
	on, _ := repo.IsOn(ctx, branch)
	updated := on && !engine.Busy(repo) && repo.FastForward(ctx, tip) == nil
	if !updated {
		f.Journal.Warn(fmt.Sprintf("your checkout could not follow %s/%s, which has the work\nTo take it, on %[2]s: git pull", f.Depot.Remote, branch))
	}
	if b.Pending == "" {
		return nil
	}
	shelf, err := workspace.Reshelve(ctx, repo, b.Pending, workspace.Label{Title: "Changes to the backlog", Reason: "no commit came to take them"})
	if err != nil {
		return err
	}
	if _, conflicts, err := workspace.MoveEdits(ctx, repo, b.Pending, tip, tip); updated && err == nil && len(conflicts) == 0 {
		if _, err := workspace.Restore(ctx, repo, shelf); err == nil {
			f.Journal.Add(journal.Event{Kind: journal.Notice, Text: "changes to the backlog that no commit came to take are in your checkout"})
			return repo.DeleteRef(ctx, shelf.Ref)
		}
	}
	f.Journal.Add(engine.Shelved(shelf))
	return nil
}

// clearAway deletes the run's refs from the remote. The books go first, which tells the workers that it is over, and the spec last.
func (f *Follower) clearAway(ctx context.Context) error {
	start := f.Spec.Start
	refs, err := f.Depot.fetch(ctx, "", runNames(start.RunID), specName(start.Branch))
	if err != nil {
		return err
	}
	var swaps []git.Swap
	for _, name := range slices.Sorted(maps.Keys(refs)) {
		if strings.HasPrefix(name, runNames(start.RunID)) {
			swaps = append(swaps, git.Swap{Ref: remoteRefs + name, From: refs[name].Hash})
		}
	}
	if name := specName(start.Branch); refs[name].Hash == f.Spec.commit {
		swaps = append(swaps, git.Swap{Ref: remoteRefs + name, From: f.Spec.commit})
	}
	for swaps := range slices.Chunk(swaps, maxSwaps) {
		if err := f.Depot.swap(ctx, swaps...); err != nil {
			return err
		}
	}
	return os.RemoveAll(f.syncedPath())
}
