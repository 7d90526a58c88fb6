package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"hench/internal/backlog"
	"hench/internal/backlog/rex"
	"hench/internal/backlog/taskfile"
	"hench/internal/engine"
)

var errNoBacklog = errors.New("has no backlog")

// backlogUse is what a command is about to do with the backlog.
type backlogUse int

const (
	readBacklog   backlogUse = iota // leaves no trace, even in the git folder
	writeBacklog                    // hides hench's files and the store's locks from git first
	createBacklog                   // also makes the store, if there is none
)

// openBacklog opens the project's backlog. Its limit on attempts is the default;
// a run sets its own through backlog.Options.
func (p *project) openBacklog(use backlogUse) (*backlog.Backlog, error) {
	if use != readBacklog && os.Getenv(engine.ReviewVariable) != "" {
		return nil, refusef("a reviewer may not change the backlog\nReport it as a finding.")
	}
	store, err := p.findStore()
	if use == createBacklog && errors.Is(err, rex.ErrNoStore) {
		if _, err := p.makeStore(); err != nil {
			return nil, err
		}
		store, err = p.openRex()
	}
	if errors.Is(err, rex.ErrNoStore) {
		return nil, refusef("%s %w\nStart one with `hench task add \"what to do\"` or `hench init`, or name a task file with --tasks PATH.", p.layout.Root, errNoBacklog)
	}
	if err != nil {
		return nil, refuse(err)
	}
	if use != readBacklog {
		var transient []string
		if store, ok := store.(*rex.Store); ok {
			transient = store.Transient()
		}
		if err := p.hideOwnFiles(transient...); err != nil {
			return nil, err
		}
	}
	return p.backlogOf(store), nil
}

// backlogOf joins a store with its claims and attempts.
func (p *project) backlogOf(store backlog.Store) *backlog.Backlog {
	if p.repo == nil {
		return &backlog.Backlog{Store: store, Claims: backlog.NoClaims{}}
	}
	claims, state := p.repo.CommonDir, p.stateDir()
	if file, ok := store.(*taskfile.Store); ok {
		claims, state = file.StateDir(), file.StateDir()
	}
	return &backlog.Backlog{Store: store, Claims: rex.OpenClaims(claims, p.repo.Root), Ledger: backlog.Ledger{Dir: filepath.Join(state, "tasks")}}
}

// makeStore makes an empty store if the project has none, and returns the new paths.
func (p *project) makeStore() (created []string, err error) {
	if _, err := rex.Open(p.layout.Root, p.layout.Rex); !errors.Is(err, rex.ErrNoStore) {
		return nil, refuse(err)
	}
	if created, err = rex.Init(p.layout.Root, p.layout.Rex, filepath.Base(p.layout.Root)); err != nil {
		return nil, fmt.Errorf("make the backlog: %w", err)
	}
	return created, nil
}
