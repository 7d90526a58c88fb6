package backlog

import (
	"errors"
	"fmt"

	"hench/internal/core"
)

// Claim says that a worktree is working on a task.
type Claim struct {
	Worktree string
	PID      int
	Mine     bool       // this worktree made the claim
	Run      bool       // a live run made the claim, and completes the task only if its gate passes
	Hold     *core.Hold // the request to complete the task, if one was made
}

// ErrClaimed says that another worktree, or another run in this one, has the task.
var ErrClaimed = errors.New("task is claimed")

// Claims reads and writes, on behalf of one worktree, the claims that all the worktrees of a repo share.
type Claims interface {
	// Live returns the claims that have not lapsed.
	Live() (map[core.ItemID]Claim, error)
	// Take claims a task for this process's run, and drops any request to complete it. It may fail with ErrClaimed.
	Take(id core.ItemID) error
	// Renew extends a claim, and keeps any request to complete the task.
	Renew(id core.ItemID) error
	// Release drops this worktree's claim, unless another process's run has it.
	Release(id core.ItemID) error
	// Hold stores a request to complete the task if a run of this worktree has it, and reports whether it did.
	Hold(id core.ItemID, hold core.Hold) (held bool, err error)
	// Mark claims a task for work outside a run.
	Mark(id core.ItemID) error
}

// NoClaims stands in for Claims outside a git repo, where there is nowhere to keep them.
type NoClaims struct{}

var errNoClaims = errors.New("claims are kept in a git repository; run `git init` first")

// Live returns no claims.
func (NoClaims) Live() (map[core.ItemID]Claim, error) { return map[core.ItemID]Claim{}, nil }

// Take fails, since there is nowhere to keep a claim.
func (NoClaims) Take(core.ItemID) error { return errNoClaims }

// Renew fails, since there is nowhere to keep a claim.
func (NoClaims) Renew(core.ItemID) error { return errNoClaims }

// Release has nothing to do.
func (NoClaims) Release(core.ItemID) error { return nil }

// Hold reports that no run has the task.
func (NoClaims) Hold(core.ItemID, core.Hold) (bool, error) { return false, nil }

// Mark fails, since there is nowhere to keep a claim.
func (NoClaims) Mark(core.ItemID) error { return errNoClaims }

func (c Claim) describe() string {
	return fmt.Sprintf("is claimed by the worktree %q (process %d)", c.Worktree, c.PID)
}
