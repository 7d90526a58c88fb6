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

// FleetUncollected reports whether a follower in this clone has left a fleet's run before its end.
func (p *Project) FleetUncollected() bool {
	runs, _ := fs.Glob(os.DirFS(p.FleetDir()), "*.json") // the pattern is valid
	return len(runs) > 0
}

// MarkIfDead shows an attempt whose hench has crashed as cut short. The next command in its checkout puts that on disk.
func (p *Project) MarkIfDead(record *journal.Record) {
	if record.Worker != "" && p.FleetUncollected() { // it goes on without the process that follows it
		return
	}
	if record.Status == journal.Running && !record.IsLegacy() && !proc.Alive(record.PID) {
		record.Status, record.Outcome = journal.Cancelled, core.Interrupted
	}
}
