package fleet

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"hench/internal/core"
	"hench/internal/engine"
	"hench/internal/git"
	"hench/internal/journal"
	"hench/internal/slot"
)

const (
	pushPause = time.Second
	// pushTries is how often a push that fails or is refused is tried before
	// the request fails.
	pushTries = 5
)

// errBranchMoved says that the branch has moved since a landing was made on it, so
// the request must be carried out again.
var errBranchMoved = errors.New("the branch has moved, so the request is carried out again")

// upload is a result on its way to the remote, with everything else that its
// request has changed.
type upload struct {
	result
	commands *remoteCommands
	before   engine.Progress
	ledger   ledger // the request's changes to the ledger
	ledgerAt ledger // the ledger before those changes
	tree     git.Hash
}

// fail turns the upload into the report of a command that failed.
func (u *upload) fail(command core.Command, worker string, err error) {
	if u.commands.Landed != "" { // The commit exists only on this machine.
		u.commands.Landed = ""
		u.commands.Generated = ""
		u.Progress = u.before
		u.Events = nil
		u.ledger = nil
	}
	u.Answer.Message = engine.Failure(command)
	if u.Progress.Receipt.Commit != u.before.Receipt.Commit { // A pull request's branch has been pushed, whatever failed afterwards.
		u.Answer.Message = core.Done{JobRef: core.JobRef{ID: command.Job()}}
	}
	u.Fault = fmt.Sprintf("on %s: %v", worker, err)
	_, u.Unready = errors.AsType[*engine.SetupError](err)
}

// deliver pushes an upload. An agent's paid work is never given up: after
// pushTries failures, the push goes on in the background.
func (x *Execution) deliver(at remoteState, u *upload) (core.Event, error) {
	ctx := context.WithoutCancel(x.life)
	if err := x.saveRecordFiles(ctx, u); err != nil {
		return nil, err
	}
	answer, err := x.push(ctx, at, u, pushTries)
	_, refused := errors.AsType[*git.Error](err)
	switch {
	case refused && x.request.Need() == NeedsAgent:
		x.executions.Go(func() {
			for refused && sleep(x.life, pushPause) {
				_, err := x.push(ctx, at, u, pushTries)
				_, refused = errors.AsType[*git.Error](err)
			}
			if refused {
				x.keepLateWork(ctx, u, false)
			}
		})
	case refused && u.commands.Landed != "":
		// If the remote refuses only the branch, a push without the commit
		// tells the run why. It gets one try, since with more the end of an
		// outage would be mistaken for a protected branch.
		u.fail(x.request.Command(), x.Name, fmt.Errorf("the remote does not take the commit on %s: %w\nRun on a branch that the workers may push to.", x.request.Branch, err))
		return x.push(ctx, at, u, 1)
	}
	return answer, err
}

// saveRecordFiles stores the files of the attempt's record in a tree. It leaves
// out run.json, which is part of the progress.
func (x *Execution) saveRecordFiles(ctx context.Context, u *upload) (err error) {
	if u.Progress.Record == nil {
		return nil
	}
	dir := u.commands.run.Records.Path(u.Progress.Record.ID, "")
	entries, _ := os.ReadDir(dir) // A call that was written off has no folder.
	var paths []string
	for _, entry := range entries {
		if entry.Name() == journal.RecordFile {
			continue
		}
		packed := filepath.Join(x.folder, entry.Name())
		data, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		if err == nil {
			err = os.WriteFile(packed, x.spec.packFile(data), 0o666)
		}
		if err != nil {
			return fmt.Errorf("seal the attempt's record: %w", err)
		}
		u.Files = append(u.Files, entry.Name())
		paths = append(paths, packed)
	}
	if len(paths) > 0 {
		u.tree, err = x.Store.Repo.SaveFiles(ctx, paths)
	}
	return err
}

// push pushes an upload, and makes it again on top of whatever other workers
// push first. If another try has already answered the request, push returns
// that answer.
func (x *Execution) push(ctx context.Context, at remoteState, u *upload, tries int) (core.Event, error) {
	for failures := 0; ; {
		swaps, err := x.swaps(ctx, at, *u)
		if err != nil {
			return nil, FinalError{err}
		}
		if len(swaps) > 0 {
			err = x.Store.forRun(x.spec).swap(ctx, swaps...)
		}
		if err == nil {
			x.cleanUp(ctx, u)
			return u.Answer.Message, nil
		}

		now, fetchErr := x.fetchState(ctx, x.request)
		switch over := errors.As(fetchErr, new(FinalError)); {
		case over:
			x.keepLateWork(ctx, u, errors.Is(fetchErr, errSuperseded))
			return nil, fetchErr
		case fetchErr != nil || now.sameAs(at):
			failures++
			if failures == tries {
				return nil, err
			}
			time.Sleep(pushPause)
		case now.last.Seq == u.Seq && now.last.Sender == u.Sender: // The push arrived, and only its reply was lost.
			x.cleanUp(ctx, u)
			return x.adopt(now)
		case now.last.Seq >= u.Seq:
			x.keepLateWork(ctx, u, true)
			return x.adopt(now)
		case u.commands.Landed != "":
			return nil, errBranchMoved
		default:
			at = now
		}
	}
}

// swaps makes an upload's commits on top of the remote's present state. They
// are pushed atomically.
func (x *Execution) swaps(ctx context.Context, at remoteState, u upload) (swaps []git.Swap, err error) {
	shared, err := x.updateShared(ctx, at, &u)
	if err != nil {
		return nil, err
	}
	if !shared.equal(at.shared) {
		// The shelf is a parent, since the ledger may point a later job on
		// another machine to it.
		commit, err := x.Store.writePacked(ctx, x.spec, sharedStateSubject, shared, "", at.sharedAt, shared.Pending, shared.Generated, u.Progress.Shelf.Commit)
		swaps = append(swaps, git.Swap{Ref: remoteRefs + sharedStateName(x.request.Run), From: at.sharedAt, To: commit})
		if err != nil {
			return nil, err
		}
	}
	if landed := u.commands.Landed; landed != "" {
		swaps = append(swaps, git.Swap{Ref: git.Branch(x.request.Branch).Ref(), From: at.tip, To: landed})
	}
	if len(swaps) == 0 && at.jobAt == "" && len(u.Events) == 0 && u.Fault == "" { // A Select that found nothing needs no push.
		return nil, nil
	}
	commit, err := x.Store.writePacked(ctx, x.spec, fmt.Sprintf("Request %d", u.Seq), u.result, u.tree, append([]git.Hash{cmp.Or(at.jobAt, x.spec.commit)}, u.code()...)...)
	return append(swaps, git.Swap{Ref: remoteRefs + jobName(x.request.Run, u.Job), From: at.jobAt, To: commit}), err
}

// updateShared returns the shared state with an upload's changes. Changes to
// the backlog that conflict go to the upload's shelves.
func (x *Execution) updateShared(ctx context.Context, at remoteState, u *upload) (sharedState, error) {
	shared := at.shared
	shared.Ledger = shared.Ledger.withJobs(u.Progress.Item.ID, u.ledgerAt, u.ledger)
	shared.Generated = cmp.Or(u.commands.Generated, shared.Generated)
	if _, selecting := x.request.Command().(core.Select); selecting && u.commands.pulls != nil {
		shared.SelectFailure = u.commands.pulls.Failure
	}
	for _, e := range u.events() {
		if e.Kind == journal.Learned {
			shared.Learned = shared.lessons().Learn(e.Lessons, u.commands.run.Secrets).Learned
		}
		if e.Kind == journal.GateEnd && e.Gate.OnBranch {
			shared.BranchFailure = e.Gate.Digest
		}
	}
	if len(at.dropped) > 0 {
		if err := x.shelveEdits(ctx, u, shared.Pending, at.dropped); err != nil {
			return shared, err
		}
		shared.Pending = at.view
	}
	switch e := u.commands; {
	case e.Landed != "":
		shared.Pending = ""
	case e.backlog.edited != "":
		moved, dropped, err := moveEdits(ctx, x.Store.Repo, e.backlog.edited, at.view, at.tip)
		shared.Pending = moved
		if err != nil || len(dropped) == 0 {
			return shared, err
		}
		return shared, x.shelveEdits(ctx, u, e.backlog.edited, dropped)
	}
	return shared, nil
}

func (x *Execution) shelveEdits(ctx context.Context, u *upload, edits git.Hash, conflicts []string) error {
	label := slot.Label{Title: "Changes to the backlog", Reason: "they conflict with others in " + strings.Join(conflicts, ", ")}
	shelf, err := slot.Reshelve(ctx, x.Store.Repo, edits, label)
	if err == nil {
		u.add(shelf, x.Clock.Now())
	}
	return err
}

// add attaches a shelf to the result, with the event that reports it.
func (res *result) add(shelf slot.Shelf, now time.Time) {
	event := engine.Shelved(shelf)
	event.Time = now
	res.Shelves = append(slices.Clip(res.Shelves), shelf)
	res.Events = append(slices.Clip(res.Events), numbered{Event: event})
}

// cleanUp drops this machine's copy of what the remote now has.
func (x *Execution) cleanUp(ctx context.Context, u *upload) {
	if ref := u.parked().Ref; ref != "" {
		_ = x.Store.Repo.DeleteRef(ctx, ref) // A ref that stays does no harm.
	}
	_ = os.RemoveAll(x.folder) // After a failure, workerRun.close removes the folder.
}

// parked returns the work that the request has taken out of a slot, if any.
func (u *upload) parked() slot.Shelf {
	if shelf := u.Progress.Entry.Parked; shelf.Commit != u.before.Entry.Parked.Commit {
		return shelf
	}
	return slot.Shelf{}
}

// keepLateWork keeps the work and the record of a call whose answer came too
// late. The work goes to this clone's shelf. If send is set, both are also
// pushed for the run's follower.
func (x *Execution) keepLateWork(ctx context.Context, u *upload, send bool) {
	if x.request.Need() != NeedsAgent || u.Progress.Record == nil {
		_ = os.RemoveAll(x.folder)
		return
	}
	late := result{eventList: eventList{Seq: u.Seq, Try: "late " + u.Try}, Files: u.Files, Shelves: u.Shelves}
	late.Progress.Record = u.Progress.Record
	if parked := u.parked(); parked.Ref != "" {
		parked.Reason = "its worker answered too late"
		shelf, err := slot.Reshelve(ctx, x.Store.Repo, parked.Commit, parked.Label)
		if err != nil {
			x.say(journal.Warning, "%v", err)
			return
		}
		late.add(shelf, x.Clock.Now())
		x.sayShelved(shelf)
	}
	commit, err := x.Store.writePacked(ctx, x.spec, fmt.Sprintf("Request %d, too late", u.Seq), late, u.tree, append([]git.Hash{x.spec.commit}, late.code()...)...)
	if !send || err != nil || x.Store.forRun(x.spec).swap(ctx, git.Swap{Ref: remoteRefs + runNames(x.request.Run) + "late/" + u.Sender, To: commit}) != nil {
		x.keepRecord(u.commands.run.Records.Path(u.Progress.Record.ID, ""))
	}
	x.cleanUp(ctx, u)
}

func clone[T any](value T) (twin T, err error) {
	data, err := json.Marshal(value)
	if err == nil {
		err = json.Unmarshal(data, &twin)
	}
	return twin, err
}
