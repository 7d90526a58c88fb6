package engine

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"

	"hench/internal/git"
	"hench/internal/workspace"
)

// Pool is the worktrees of a parallel run: one for each slot, and after those one for each gate.
// Each is made when it is first needed, and reused until the run ends.
type Pool struct {
	Dir   string
	Slots int
	Setup *string  // the command that readies a worktree; nil is what its lockfiles call for
	Copy  []string // globs of the ignored files to bring along, from the project's folder
	// Writable says where what runs in a worktree may write, as for Acquire.
	Writable func(*git.Repo) []string
	// Rehome has the source keep its files in another checkout, whose project folder it is given.
	Rehome func(dir string) error

	mu      sync.Mutex // git cannot add two worktrees at once
	traced  bool
	leases  []*Lease
	making  sync.Map // from a number to the function that returns its site
	warming sync.WaitGroup
	passed  sync.Map // the trees that the gate has passed
	trees   sync.Map // of the commits that the queue has made, which saves asking git
}

// treeOf returns a commit's tree, if that is known.
func (p *Pool) treeOf(commit git.Hash) git.Hash {
	known, _ := p.trees.Load(commit)
	tree, _ := known.(git.Hash)
	return tree
}

// site returns the worktree with a number, and makes it if need be.
func (p *Pool) site(r *Run, number int) (*site, error) {
	made, _ := p.making.LoadOrStore(number, sync.OnceValues(func() (*site, error) {
		s, err := p.make(context.Background(), r, strconv.Itoa(number))
		if err != nil {
			return nil, fmt.Errorf("make a worktree in %s: %w", p.Dir, err)
		}
		s.env = []string{"HENCH_SLOT=" + strconv.Itoa(number)}
		return s, nil
	}))
	return made.(func() (*site, error))() //nolint:forcetypeassert // it holds nothing else
}

// warm starts on a slot's worktree ahead of need. A failure shows when the slot is used.
func (p *Pool) warm(r *Run, slot int) {
	if p != nil && slot <= p.Slots {
		p.warming.Go(func() {
			_, _ = p.site(r, p.Slots+1) // all wait for the first gate, so its worktree goes first
			_, _ = p.site(r, slot)
		})
	}
}

// make adds a worktree at the commit that the run began with.
func (p *Pool) make(ctx context.Context, r *Run, name string) (*site, error) {
	home, path := r.Workspace.Repo, filepath.Join(p.Dir, name)
	repo, lease, err := p.add(ctx, r, path)
	if err != nil {
		return nil, err
	}
	if err := repo.CheckOutAll(ctx); err != nil {
		return nil, err
	}
	project, err := filepath.Rel(home.Root, r.Dir)
	if err != nil {
		return nil, err
	}
	s := &site{lease: lease, dir: filepath.Join(repo.Root, project)}
	if s.ws, err = workspace.Open(ctx, repo, r.Workspace.Options()); err != nil {
		return nil, err
	}
	skipped, err := s.ws.Bring(ctx, home, project, p.Copy)
	for _, path := range skipped {
		if r.isNews("not copied: " + path) {
			r.Journal.Warn(path + " is not copied to worktrees: a virtual environment would import the code of your own checkout. Let hench.worktree.setup make one.")
		}
	}
	return s, err
}

func (p *Pool) add(ctx context.Context, r *Run, path string) (*git.Repo, *Lease, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.traced && r.home != nil {
		if err := r.Lease.leaveTrace(trace{Origin: r.Origin, Pool: p.Dir}); err != nil {
			return nil, nil, err
		}
		p.traced = true
	}
	repo, err := r.Workspace.Repo.AddEmptyWorktree(ctx, path)
	if err != nil {
		return nil, nil, err
	}
	lease, err := Acquire(repo, p.Writable(repo))
	if err == nil {
		p.leases = append(p.leases, lease)
	}
	return repo, lease, err
}

// holdsWork reports, once all the worktrees are made, whether any may have work that is nowhere else.
func (p *Pool) holdsWork() bool {
	p.warming.Wait()
	return slices.ContainsFunc(p.leases, (*Lease).hasTrace)
}

// close removes the worktrees, unless a failure may have left work in one for recovery to shelve.
func (p *Pool) close(r *Run, failure error) error {
	if p == nil {
		return nil
	}
	keep := p.holdsWork() && failure != nil
	errs := make([]error, len(p.leases))
	var closing sync.WaitGroup
	for i, lease := range p.leases {
		closing.Go(func() {
			errs[i] = lease.Close()
			if !keep {
				_ = os.RemoveAll(lease.repo.Root) // removePool reports what stays
			}
		})
	}
	closing.Wait()
	if keep {
		return errors.Join(errs...)
	}
	return errors.Join(append(errs, removePool(r.Workspace.Repo, p.Dir))...)
}

// removePool deletes a pool's worktrees, whole or half made.
func removePool(repo *git.Repo, dir string) error {
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	return repo.ForgetWorktreesIn(dir)
}
