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
	"hench/internal/workspace"
)

const (
	pushPause = time.Second
	// pushTries is how often a push is made to a remote that is out of reach, or refuses it, before the order counts as failed.
	pushTries = 5
)

// errDoOver says that a landing was made on a branch that has moved since.
var errDoOver = errors.New("do the order over")

// load is a parcel on its way to the remote, with all else that its order has changed.
type load struct {
	parcel
	errand *engine.Errand
	before engine.Progress
	ledger ledger // the changes
	tree   git.Hash
}

func (l *load) fail(command core.Command, worker string, err error) {
	if l.errand.Landed != "" { // it did so only at the desk
		l.errand.Landed, l.Progress, l.Events, l.ledger = "", l.before, nil, nil
	}
	l.Answer.Message, l.Fault = Failed(command), fmt.Sprintf("on %s: %v", worker, err)
	_, l.Unready = errors.AsType[*engine.SetupError](err)
}

// Failed is the answer to a command that could not be carried out.
func Failed(command core.Command) core.Event {
	if _, selecting := command.(core.Select); selecting {
		return core.Selected{Failed: true}
	}
	return core.CommandFailed{JobRef: core.JobRef{ID: command.Job()}}
}

// deliver pushes a load. What an agent was paid for is never given up: past pushTries, it goes on beside the next trips.
func (t *Trip) deliver(at standing, l *load) (core.Event, error) {
	ctx := context.WithoutCancel(t.life)
	if err := t.pack(ctx, l); err != nil {
		return nil, err
	}
	answer, err := t.push(ctx, at, l, pushTries)
	_, refused := errors.AsType[*git.Error](err)
	switch {
	case refused && t.order.Need() == NeedsAgent:
		t.trips.Go(func() {
			for refused && sleep(t.life, pushPause) {
				_, err := t.push(ctx, at, l, pushTries)
				_, refused = errors.AsType[*git.Error](err)
			}
			if refused {
				t.salvage(ctx, l, false)
			}
		})
	case refused && l.errand.Landed != "":
		// If only the branch is closed to it, the run can still hear why. A second try would take a remote that has come back for that.
		l.fail(t.order.Command(), t.Name, fmt.Errorf("the remote does not take the commit on %s: %w\nRun on a branch that the workers may push to.", t.order.Branch, err))
		return t.push(ctx, at, l, 1)
	}
	return answer, err
}

// pack saves the files of the attempt's record, less its run.json, which the progress holds.
func (t *Trip) pack(ctx context.Context, l *load) (err error) {
	if l.Progress.Record == nil {
		return nil
	}
	dir := l.errand.Records.Path(l.Progress.Record.ID, "")
	entries, _ := os.ReadDir(dir) // a call that was written off has none
	var paths []string
	for _, entry := range entries {
		if entry.Name() != journal.RecordFile {
			l.Files, paths = append(l.Files, entry.Name()), append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	if len(paths) > 0 {
		l.tree, err = t.Depot.Repo.SaveFiles(ctx, paths)
	}
	return err
}

func (t *Trip) push(ctx context.Context, at standing, l *load, tries int) (core.Event, error) {
	for failures := 0; ; {
		swaps, err := t.swaps(ctx, at, *l)
		if err != nil {
			return nil, FinalError{err}
		}
		if len(swaps) > 0 {
			err = t.Depot.swap(ctx, swaps...)
		}
		if err == nil {
			t.unload(ctx, l)
			return l.Answer.Message, nil
		}

		now, lookErr := t.look(ctx, t.order)
		switch over := errors.As(lookErr, new(FinalError)); {
		case over:
			t.salvage(ctx, l, errors.Is(lookErr, errPassed))
			return nil, lookErr
		case lookErr != nil || now.sameAs(at):
			failures++
			if failures == tries {
				return nil, err
			}
			time.Sleep(pushPause)
		case now.last.Seq == l.Seq && now.last.Sender == l.Sender: // only the reply was lost
			t.unload(ctx, l)
			return t.adopt(now)
		case now.last.Seq >= l.Seq:
			t.salvage(ctx, l, true)
			return t.adopt(now)
		case l.errand.Landed != "":
			return nil, errDoOver
		default:
			at = now
		}
	}
}

// swaps makes the commits of a load for the remote as it stands. All of them arrive, or none.
func (t *Trip) swaps(ctx context.Context, at standing, l load) (swaps []git.Swap, err error) {
	books, err := t.postTo(ctx, at, &l)
	if err != nil {
		return nil, err
	}
	if !books.equal(at.books) {
		// The ledger may name the job's shelf to a later job, on any machine.
		commit, err := t.Depot.write(ctx, "The books of a run", books, "", at.booksAt, books.Pending, l.Progress.Shelf.Commit)
		swaps = append(swaps, git.Swap{Ref: remoteRefs + booksName(t.order.Run), From: at.booksAt, To: commit})
		if err != nil {
			return nil, err
		}
	}
	if landed := l.errand.Landed; landed != "" {
		swaps = append(swaps, git.Swap{Ref: git.Branch(t.order.Branch).Ref(), From: at.tip, To: landed})
	}
	if len(swaps) == 0 && at.jobAt == "" && len(l.Events) == 0 && l.Fault == "" { // a Select that found nothing
		return nil, nil
	}
	commit, err := t.Depot.write(ctx, fmt.Sprintf("Order %d", l.Seq), l.parcel, l.tree, append([]git.Hash{cmp.Or(at.jobAt, t.spec.commit)}, l.code()...)...)
	return append(swaps, git.Swap{Ref: remoteRefs + jobName(t.order.Run, l.Job), From: at.jobAt, To: commit}), err
}

// postTo returns the books with a load's changes. Changes to the backlog that cannot be kept there are added to its shelves.
func (t *Trip) postTo(ctx context.Context, at standing, l *load) (books, error) {
	b := at.books
	b.Ledger = b.Ledger.with(l.ledger)
	for _, e := range l.events() {
		if e.Kind == journal.GateEnd && e.Gate.OnBranch {
			b.BranchFailure = e.Gate.Digest
		}
	}
	if len(at.dropped) > 0 {
		if err := t.shelveEdits(ctx, l, b.Pending, at.dropped); err != nil {
			return b, err
		}
		b.Pending = at.view
	}
	switch e := l.errand; {
	case e.Landed != "":
		b.Pending = ""
	case e.Edited != "":
		moved, dropped, err := workspace.MoveEdits(ctx, t.Depot.Repo, e.Edited, at.view, at.tip)
		b.Pending = moved
		if err != nil || len(dropped) == 0 {
			return b, err
		}
		return b, t.shelveEdits(ctx, l, e.Edited, dropped)
	}
	return b, nil
}

func (t *Trip) shelveEdits(ctx context.Context, l *load, edits git.Hash, conflicts []string) error {
	label := workspace.Label{Title: "Changes to the backlog", Reason: "they conflict with others in " + strings.Join(conflicts, ", ")}
	shelf, err := workspace.Reshelve(ctx, t.Depot.Repo, edits, label)
	if err == nil {
		l.add(shelf, t.Clock.Now())
	}
	return err
}

// add has a parcel bring a shelf, and tell of it.
func (p *parcel) add(shelf workspace.Shelf, now time.Time) {
	event := engine.Shelved(shelf)
	event.Time = now
	p.Shelves, p.Events = append(slices.Clip(p.Shelves), shelf), append(slices.Clip(p.Events), numbered{Event: event})
}

// unload drops the machine's own hold on what the remote has now.
func (t *Trip) unload(ctx context.Context, l *load) {
	if ref := l.parked().Ref; ref != "" {
		_ = t.Depot.Repo.DeleteRef(ctx, ref) // one that stays is only clutter
	}
	_ = os.RemoveAll(t.folder) // or else the station's end does
}

// parked is the work that the load's order has taken out of a slot, if any.
func (l *load) parked() workspace.Shelf {
	if shelf := l.Progress.Entry.Shelf; shelf.Ref != l.before.Entry.Shelf.Ref {
		return shelf
	}
	return workspace.Shelf{}
}

// salvage keeps the work and the transcript of a call whose answer came too late: in the clone, and with send for the run too.
func (t *Trip) salvage(ctx context.Context, l *load, send bool) {
	if t.order.Need() != NeedsAgent || l.Progress.Record == nil {
		_ = os.RemoveAll(t.folder)
		return
	}
	late := parcel{story: story{Seq: l.Seq, Try: "late " + l.Try}, Files: l.Files, Shelves: l.Shelves}
	late.Progress.Record = l.Progress.Record
	if parked := l.parked(); parked.Ref != "" {
		parked.Reason = "its worker answered too late"
		shelf, err := workspace.Reshelve(ctx, t.Depot.Repo, parked.Commit, parked.Label)
		if err != nil {
			t.say(journal.Warning, "%v", err)
			return
		}
		late.add(shelf, t.Clock.Now())
		t.sayShelved(shelf)
	}
	commit, err := t.Depot.write(ctx, fmt.Sprintf("Order %d, too late", l.Seq), late, l.tree, append([]git.Hash{t.spec.commit}, late.code()...)...)
	if !send || err != nil || t.Depot.swap(ctx, git.Swap{Ref: remoteRefs + runNames(t.order.Run) + "late/" + l.Sender, To: commit}) != nil {
		t.keepRecord(l.errand.Records.Path(l.Progress.Record.ID, ""))
	}
	t.unload(ctx, l)
}

func clone[T any](value T) (twin T, err error) {
	data, err := json.Marshal(value)
	if err == nil {
		err = json.Unmarshal(data, &twin)
	}
	return twin, err
}
