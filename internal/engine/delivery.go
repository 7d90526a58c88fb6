package engine

import (
	"context"
	"errors"

	"hench/internal/core"
	"hench/internal/git"
	"hench/internal/journal"
	"hench/internal/slot"
)

// Delivery takes tested work to where it belongs. It is safe for concurrent use.
type Delivery interface {
	// Base says what an item's work is to be built on. With no item, that is the branch.
	Base(ctx context.Context, item core.ItemID) (Base, error)
	// Generated is the commit of the ignored files that delivered work has generated, or "" if there are none.
	Generated() git.Hash
	// Deliver takes all the landings or none. Each landing follows the one before.
	// It fails with ErrBranchMoved if the first no longer follows the base,
	// and with an *ItemError that wraps ErrWithdrawn if an item is no longer wanted.
	Deliver(ctx context.Context, landings []Landing) ([]Receipt, error)
	// Push publishes what has been delivered, and returns the last commit that it pushed.
	Push(ctx context.Context) (git.Hash, error)
}

// ErrBranchMoved says that the branch is no longer what a candidate was made for.
var ErrBranchMoved = errors.New("the branch has moved")

// ItemError says which of several landings an error is about.
type ItemError struct {
	Item core.ItemID
	Err  error
}

func (e *ItemError) Error() string { return e.Err.Error() }
func (e *ItemError) Unwrap() error { return e.Err }

// Base is a commit that work is built on, and the branch whose tip it is.
type Base struct {
	Branch       git.Branch
	Commit, Tree git.Hash
	// Stays says that deliveries do not move the branch, since each item is delivered on a branch of its own.
	Stays bool `json:",omitempty"`
}

// Landing is tested work that is to become a commit.
type Landing struct {
	Attempt   Attempt
	Work      slot.Work
	Candidate slot.Candidate
	Message   string
	Proof     core.Proof
	Evidence  *core.Evidence // nil for work that had no gate
	Review    *journal.Review
}

// Receipt is the commit that work has become.
type Receipt struct {
	Base
	// Final says that the commit is on a branch of this clone, so that the post-commit hook is due.
	Final bool
}
