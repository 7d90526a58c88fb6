// Package slot gives each attempt and each gate a checkout of its own, and turns what an agent leaves there into work.
//
// A slot's folder has two repositories. The agent's is a throwaway that borrows the user's objects.
// hench's own git never reads that one: it sees the slot's files through an index that no agent can reach.
package slot

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"sync"

	"hench/internal/git"
	"hench/internal/proc"
	"hench/internal/secret"
)

// Options describes the slots of one run. Paths in a checkout are from its root, with slashes.
type Options struct {
	Checkout *git.Repo // the user's checkout, which the slots stand in for
	Project  string    // the project's folder: empty, or ending in a slash

	// Backlog and Settings list the files and folders in which an agent's changes never land.
	Backlog, Settings []string
	// Links maps a path in each slot to what it is to be a link to.
	Links map[string]string

	// Tested, if set, lists the folders in which the gate runs, which need their packages. It is asked when the first slot is made.
	Tested func() []string

	Copy  []string // hench.worktree.copy
	Setup *string  // hench.worktree.setup
	// Writable lists where a process may write that works in a checkout. It returns nil where nothing is confined.
	Writable func(*git.Repo) []string
	// Warn tells the user of something that no command has asked for. Required for slots of hench's own.
	Warn func(string)
	// Remote says that work leaves this machine, and so cannot name a commit that an agent has made in a submodule.
	Remote bool
	// Secrets are taken out of snapshots and shelves.
	Secrets *secret.Redactor
}

// Pool is the slots that one run uses. It is safe for concurrent use.
type Pool struct {
	open    func(ctx context.Context, number int) (*Slot, error)
	folders *ownFolders // nil where a checkout is lent

	mu      sync.Mutex
	entries map[int]*poolEntry
}

// poolEntry is a pool's entry for one slot number. Its mutex is held while the slot is in use.
type poolEntry struct {
	sync.Mutex
	slot *Slot
}

// Open returns a pool of hench's own slots, which are kept in dir from run to run. It makes each one when it is first taken.
func Open(dir string, opts Options) *Pool {
	folders := &ownFolders{dir: dir, opts: opts}
	return &Pool{open: folders.open, folders: folders, entries: map[int]*poolEntry{}}
}

// Take waits until the slot with a number, from 1, is free. The caller releases it.
func (p *Pool) Take(ctx context.Context, number int) (*Slot, error) {
	p.mu.Lock()
	at := p.entries[number]
	if at == nil {
		at = &poolEntry{}
		p.entries[number] = at
	}
	p.mu.Unlock()

	at.Lock()
	if at.slot == nil {
		slot, err := p.open(context.WithoutCancel(ctx), number)
		if err != nil {
			at.Unlock()
			return nil, fmt.Errorf("open a slot: %w", err)
		}
		slot.release = at.Unlock
		at.slot = slot
	}
	return at.slot, nil
}

// Close ends what runs in the slots, and lets other runs have them. No slot may be in use.
// It returns the shelves of what had to be taken out of a checkout that was lent.
func (p *Pool) Close(ctx context.Context) (shelves []Shelf, err error) {
	var closing sync.WaitGroup
	for _, at := range slices.Collect(maps.Values(p.entries)) {
		if at.slot == nil {
			continue
		}
		closing.Go(func() {
			closeErr := errors.Join(at.slot.shelveHeldWork(ctx), at.slot.host.close(ctx, at.slot))
			p.mu.Lock()
			defer p.mu.Unlock()
			shelves = append(shelves, at.slot.Shelved()...)
			err = errors.Join(err, closeErr)
		})
	}
	closing.Wait()
	clear(p.entries)
	return shelves, err
}

// Recover shelves the work that dead runs have left in the slots under dir.
func Recover(ctx context.Context, dir string, opts Options) (shelves []Shelf, err error) {
	folders := &ownFolders{dir: dir, opts: opts}
	for _, number := range numbersIn(dir) {
		if !exists(filepath.Join(stateDir(dir, number), heldWorkFile)) {
			continue
		}
		slot, err := folders.openAt(ctx, number)
		if _, inUse := errors.AsType[*proc.LockedError](err); inUse {
			continue
		}
		if err != nil {
			return shelves, fmt.Errorf("recover slot %d in %s: %w", number, dir, err)
		}
		shelves = append(shelves, slot.Shelved()...)
		if err := slot.host.close(ctx, slot); err != nil {
			return shelves, err
		}
	}
	return shelves, nil
}
