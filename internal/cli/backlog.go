package cli

import (
	"errors"
	"fmt"
	"path/filepath"

	"hench/internal/backlog"
	"hench/internal/backlog/rex"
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
	if use == createBacklog {
		if _, err := p.makeStore(); err != nil {
			return nil, err
		}
	}
	store, err := rex.Open(p.layout.Root, p.layout.Rex)
	if errors.Is(err, rex.ErrNoStore) {
		return nil, refusef("%s %w\nStart one with `hench task add \"what to do\"`, or `hench init`.", p.layout.Root, errNoBacklog)
	}
	if err != nil {
		return nil, refuse(err)
	}
	if use != readBacklog {
		if err := p.hideOwnFiles(store.Transient()...); err != nil {
			return nil, err
		}
	}
	if p.repo == nil {
		return &backlog.Backlog{Store: store, Claims: backlog.NoClaims{}}, nil
	}
	return &backlog.Backlog{
		Store:  store,
		Claims: rex.OpenClaims(p.repo.CommonDir, p.repo.Root),
		Ledger: backlog.Ledger{Dir: filepath.Join(p.stateDir(), "tasks")},
	}, nil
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
