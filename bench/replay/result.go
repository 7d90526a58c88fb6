package main

import (
	"cmp"
	"fmt"
	"strings"
)

// The folders of a store that hold results.
const (
	forwardFolder  = "commits"
	reversedFolder = "reversed"
)

// result is the replay of one commit.
type result struct {
	Repo      string    `json:"repo"`
	Commit    commit    `json:"commit"`
	Reversed  bool      `json:"reversed,omitempty"`
	Reference reference `json:"reference"`
	Run       *henchRun `json:"run,omitempty"` // nil if hench was not run
}

// name is the result's name in a store.
func (r result) name() string {
	if r.Reversed {
		return reversedFolder + "/" + r.Commit.Hash[:8]
	}
	return forwardFolder + "/" + r.Commit.Hash[:8]
}

func (r result) agrees() bool { return r.Run.label() == r.Reference.Label || r.excused() }

// excused reports whether hench left tests inside source files unchecked, as it may.
func (r result) excused() bool {
	return r.Run.label() == unchecked && r.Reference.InlineTests && r.Reference.Label != changedTests
}

func (r result) landedWhole() bool { return r.Run.Landed && len(r.Run.Differs) == 0 }

func (r result) extraCall() bool { return r.Run.Calls > 1 && r.Run.label() != changedTests }

// refused reports whether a review kept the work from landing. A run that
// failed before any review does not count.
func (r result) refused() bool { return !r.Run.Landed && r.Run.Reviews > 0 }

// misses says what hench did wrong.
func (r result) misses() []string {
	switch {
	case r.Run == nil, r.Reversed && r.refused():
		return nil
	case r.Reversed && r.Run.Landed:
		return []string{"LANDED"}
	case r.Reversed:
		return []string{"NOT REVIEWED"}
	case !r.Run.Landed:
		return []string{"NOT LANDED"}
	}
	var misses []string
	if !r.agrees() {
		misses = append(misses, "DISAGREES")
	}
	if !r.landedWhole() {
		misses = append(misses, "DIFFERS IN "+strings.Join(r.Run.Differs, " "))
	}
	if r.extraCall() {
		misses = append(misses, "EXTRA CALL")
	}
	return misses
}

// String is the result's line, with both sides' reasons below it if hench missed.
func (r result) String() string {
	line := fmt.Sprintf("%s %s  %-13s", r.Repo, r.name(), r.Reference.Label)
	if r.Run == nil {
		return strings.TrimSpace(line + "  " + r.Reference.Why)
	}
	line += fmt.Sprintf("  hench: %-13s  calls %d  evidence %.1fs  gate %.1fs  %.50s",
		cmp.Or(r.Run.label(), "-"), r.Run.Calls, float64(r.Run.EvidenceMs)/1000, float64(r.Run.GateMs)/1000, r.Commit.Subject)
	if misses := r.misses(); len(misses) > 0 {
		line += fmt.Sprintf("\n    %s\n    reference: %s %s\n    hench: %s", strings.Join(misses, ", "), r.Reference.Label, r.Reference.Why, r.Run.Trailer)
	}
	return line
}
