package cli

import (
	"hench/internal/app/project"
	"hench/internal/app/run"
	"hench/internal/backlog"
	"hench/internal/backlog/rex"
	"hench/internal/fleet"
)

// targetBacklog opens the backlog in a worker's target checkout, for one request at a time.
type targetBacklog struct {
	project *project.Project // the clone's project, with the backlog's files in the target checkout
	options backlog.Options
	code    run.CodeContext
	likely  map[string][]string
}

// source opens the backlog for one request. It is the Source of fleet.Dependencies.
func (t *targetBacklog) source(request fleet.Request, ledger string) (*backlog.Source, error) {
	b, err := t.project.OpenBacklog(project.WriteBacklog)
	if err != nil {
		return nil, err
	}
	b.Ledger.Dir = ledger
	b.Elsewhere = nil                       // the branches in the worker's clone say nothing about this run
	if request.Need() != fleet.NeedsAgent { // only an agent's tools need to find a claim
		b.Claims = rex.OpenClaims("", "")
	}
	opts := t.options
	opts.Code = t.code.Section
	opts.Likely = t.likelyFor
	opts.Parallel = true
	opts.Beside = request.Beside
	if !request.First {
		opts.Task = ""
		opts.ResetDeferred = false
	}
	return backlog.NewSource(b, opts)
}

func (t *targetBacklog) likelyFor(query string) []string {
	if _, known := t.likely[query]; !known {
		t.likely[query] = t.code.Likely(query)
	}
	return t.likely[query]
}
