package fleet

import (
	"maps"
	"testing"

	"hench/internal/atomicfile"
	"hench/internal/backlog"
)

func TestLedgerChanges(t *testing.T) {
	before := ledger{"kept.json": "1", "edited.json": "1", "gone.json": "1"}
	after := ledger{"kept.json": "1", "edited.json": "2", "new.json": "2"}
	changes := after.since(before)
	if want := (ledger{"edited.json": "2", "new.json": "2", "gone.json": ""}); !maps.Equal(changes, want) {
		t.Errorf("the changes are %v, want %v", changes, want)
	}

	theirs, want := before.with(ledger{"kept.json": "3"}), after.with(ledger{"kept.json": "3"})
	if got := theirs.with(changes); !maps.Equal(got, want) {
		t.Errorf("on top of another job's change they give %v, want %v", got, want)
	}
	dir := t.TempDir()
	for _, step := range []ledger{theirs, changes, changes} {
		must(t, step.writeTo(dir, atomicfile.Write))
	}
	if got, err := readLedger(dir); err != nil || !maps.Equal(got, want) {
		t.Errorf("in a folder they give %v, %v, want %v", got, err, want)
	}
}

func TestAJobOverwritesOnlyItsOwnFile(t *testing.T) {
	own := backlog.LedgerFileOf("a")
	earlier := ledger{own: "1", "contested": "1", "untouched": "1"}
	now := earlier.with(ledger{own: "theirs", "contested": "theirs", "new": "theirs"})
	got := now.withJobs("a", earlier, ledger{own: "ours", "contested": "", "untouched": "ours", "new": "ours"})
	if want := (ledger{own: "ours", "contested": "theirs", "untouched": "ours", "new": "theirs"}); !maps.Equal(got, want) {
		t.Errorf("the ledger is %v, want %v", got, want)
	}
}
