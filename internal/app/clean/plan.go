// Package clean finds what old runs have left in a repo and nothing needs any more, and removes it.
package clean

import (
	"errors"
	"fmt"
	"slices"

	"hench/internal/core"
)

// Kind is a sort of thing that runs leave.
type Kind string

// The kinds of Leftover.
const (
	Record   Kind = "record"
	Journal  Kind = "journal"
	Backup   Kind = "backup" // a copy of a backlog that was not committed
	Shelf    Kind = "shelf"
	LeftOut  Kind = "left-out"
	Worktree Kind = "worktree"
	Slot     Kind = "slot"
	Cache    Kind = "cache" // the forge's replies, and the copies of the remote's refs
)

// Leftover is something that a run made.
type Leftover struct {
	Kind   Kind   `json:"kind"`
	Name   string `json:"name"`
	About  string `json:"about,omitempty"` // what it holds, or why it is kept
	Bytes  int64  `json:"bytes,omitempty"` // the size of a slot
	remove func() error
}

// Plan is what a survey has found.
type Plan struct {
	Remove []Leftover `json:"remove"`
	Keep   []Leftover `json:"keep"`  // old shelves and worktrees that are still needed
	Usage  core.Usage `json:"usage"` // the total of the records to remove, which `hench usage` will no longer count
	// Removed is false where the list was only shown.
	Removed bool `json:"removed"`
}

// NarrowTo drops what a later plan would not remove.
func (p *Plan) NarrowTo(later *Plan) {
	type key struct {
		kind Kind
		name string
	}
	still := make(map[key]bool, len(later.Remove))
	for _, item := range later.Remove {
		still[key{item.Kind, item.Name}] = true
	}
	p.Remove = slices.DeleteFunc(p.Remove, func(item Leftover) bool { return !still[key{item.Kind, item.Name}] })
}

// CarryOut removes what the plan lists, and goes on after a failure.
// Afterwards Remove holds only what was removed.
func (p *Plan) CarryOut() error {
	var errs []error
	p.Remove = slices.DeleteFunc(p.Remove, func(item Leftover) bool {
		err := item.remove()
		if err != nil {
			errs = append(errs, fmt.Errorf("remove %s %s: %w", item.Kind, item.Name, err))
		}
		return err != nil
	})
	p.Removed = true
	return errors.Join(errs...)
}
