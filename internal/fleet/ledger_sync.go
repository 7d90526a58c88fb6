package fleet

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"

	"hench/internal/atomicfile"
	"hench/internal/core"
	"hench/internal/git"
)

// syncedPath is the file that holds the ledger as of the last sync with the
// shared state. Comparing with it shows which side made a change. It exists
// until the run is collected, which project.FleetUncollected relies on.
func (f *Follower) syncedPath() string { return filepath.Join(f.Dir, f.Spec.Start.RunID+".json") }

func (f *Follower) synced() (files ledger, err error) {
	data, err := os.ReadFile(f.syncedPath())
	if errors.Is(err, fs.ErrNotExist) { // The run was started in another clone.
		return nil, nil
	}
	if err == nil {
		err = json.Unmarshal(data, &files)
	}
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", f.syncedPath(), err)
	}
	return files, nil
}

func (f *Follower) keepSynced(files ledger) error {
	data, err := json.Marshal(files)
	if err := errors.Join(err, os.MkdirAll(f.Dir, 0o777)); err != nil {
		return err
	}
	return atomicfile.Write(f.syncedPath(), data, 0o666)
}

// takeLedger applies the workers' changes to the clone's ledger.
func (f *Follower) takeLedger(ctx context.Context) error {
	ref, found := f.refs[sharedStateName(f.Spec.Start.RunID)]
	shared, decodeErr := unpack[sharedState](f.Spec, ref.Message)
	synced, err := f.synced()
	changes := shared.Ledger.since(synced)
	if err = errors.Join(decodeErr, err); err != nil || !found || f.Spec.locked() || len(changes) == 0 {
		return err
	}
	if err := changes.writeTo(f.Backlog.Ledger.Dir, atomicfile.Write); err != nil {
		return err
	}
	if err := f.completeMerged(ctx); err != nil {
		f.Journal.Warn("a merged task is left open in your backlog until the next run: " + err.Error())
	}
	return f.keepSynced(shared.Ledger)
}

// sendLedger puts the user's changes, such as an answer, in the shared state. Whatever fails is tried again by the next call.
func (f *Follower) sendLedger(ctx context.Context) {
	name := sharedStateName(f.Spec.Start.RunID)
	shared, decodeErr := unpack[sharedState](f.Spec, f.refs[name].Message)
	synced, syncedErr := f.synced()
	files, err := readLedger(f.Backlog.Ledger.Dir)
	changes := files.since(synced)
	maps.DeleteFunc(changes, func(name, _ string) bool { return synced[name] == "" })
	if errors.Join(decodeErr, syncedErr, err) != nil || len(changes) == 0 || f.refs[name].Hash == "" {
		return
	}
	shared.Ledger = shared.Ledger.with(changes)
	commit, err := f.Store.writePacked(ctx, f.Spec, sharedStateSubject, shared, "", f.refs[name].Hash)
	if err == nil && f.swap(ctx, git.Swap{Ref: remoteRefs + name, From: f.refs[name].Hash, To: commit}) == nil {
		f.outbox = append(f.outbox, Control{Event: Wire{core.SourceChanged{}}})
	}
	_ = f.fetchResults(ctx)
}
