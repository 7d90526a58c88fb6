package engine

import (
	"fmt"
	"slices"
	"strings"

	"hench/internal/journal"
	"hench/internal/sandbox"
)

// toCheck tells the user of something that is not wrong in itself.
func (j *job) toCheck(text string) {
	if record := j.Record; record != nil {
		record.ToCheck = append(record.ToCheck, text)
	}
	j.log(journal.Event{Kind: journal.ToCheck, Text: text})
}

// auditConfinement reports the writes that were denied since the last audit, and those that could not be.
func (j *job) auditConfinement() {
	setup := j.Workspace.Repo.Setup()
	j.mu.Lock()
	changed, known := setup.Changed(j.setup), len(j.denied)
	if j.site != nil && j.site.lease.writable != nil {
		for _, path := range j.denials.Paths(j.site.lease.writable) {
			if !slices.Contains(j.denied, path) {
				j.denied = append(j.denied, path)
			}
		}
	}
	denied := j.denied
	j.setup, j.denials = setup, sandbox.Denials{}
	j.mu.Unlock()

	for _, path := range changed {
		j.toCheck(fmt.Sprintf("%s changed during the run; git's config and hooks can run programs", path))
	}
	if len(denied) > known { // the line permits all so far, since it has one key
		j.Journal.Warn(fmt.Sprintf("the sandbox denied a write in %s\nTo permit it, add to hench's settings: %s", strings.Join(denied[known:], ", "), sandbox.AllowLine(denied)))
	}
}
