package project

import (
	"io/fs"
	"os"

	"hench/internal/core"
	"hench/internal/journal"
	"hench/internal/proc"
)

// Records is the store of the repo's attempts. It needs a repo.
func (p *Project) Records() journal.Records {
	records := journal.RecordsIn(p.StateDir())
	records.LinkDir = p.Layout.Abs(p.Layout.Runs())
	return records
}

// FleetUncollected reports whether this clone has followed a fleet's run and has not yet collected its end.
func (p *Project) FleetUncollected() bool {
	runs, _ := fs.Glob(os.DirFS(p.FleetDir()), "*.json") // the pattern is valid
	return len(runs) > 0
}

// MarkIfDead marks a record as interrupted if the hench that ran its attempt has died.
// It changes only the value in memory, and recovery later changes the file.
func (p *Project) MarkIfDead(record *journal.Record) {
	if record.Worker != "" && p.FleetUncollected() { // a fleet's attempt goes on without the process that follows it
		return
	}
	if record.Status == journal.Running && !record.IsLegacy() && !proc.Alive(record.PID) {
		record.Status = journal.Cancelled
		record.Outcome = core.Interrupted
	}
}
