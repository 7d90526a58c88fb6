package cli

import (
	"context"
	"sync"

	"hench/internal/app/project"
	"hench/internal/app/run"
	"hench/internal/backlog"
	"hench/internal/backlog/rex"
	"hench/internal/core"
	"hench/internal/engine"
	"hench/internal/fleet"
)

// backlogCopies opens the backlog that each of a worker's worktrees has.
type backlogCopies struct {
	target  *project.Project
	options backlog.Options
	code    run.CodeContext
	likely  map[string][]string // only the target checkout asks

	mu   sync.Mutex
	open map[string]*backlog.Backlog // by folder; each keeps what it has read
}

// source is fleet.Kit's.
func (c *backlogCopies) source(order fleet.Order, ledger, dir string, taken core.ItemID) (engine.Source, error) {
	b, err := c.backlogIn(dir)
	if err != nil {
		return nil, err
	}
	opts := c.options
	b.Ledger.Dir, opts.Code = ledger, c.code.Section
	if !order.First {
		opts.Task, opts.ResetDeferred = "", false
	}
	if dir == c.target.Layout.Root {
		opts.Parallel, opts.Beside, opts.Likely = true, order.Beside, c.likelyFor
	}
	source, err := backlog.NewSource(b, opts)
	if err == nil && taken != "" {
		err = source.Adopt(taken)
	}
	return source, err
}

func (c *backlogCopies) backlogIn(dir string) (*backlog.Backlog, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if b := c.open[dir]; b != nil {
		return b, nil
	}
	p, err := c.target.At(context.Background(), dir)
	if err != nil {
		return nil, err
	}
	b, err := p.OpenBacklog(project.WriteBacklog)
	if err != nil {
		return nil, err
	}
	c.open[dir] = b
	if dir == c.target.Layout.Root { // a claim is for an agent's tools to find, and only a slot has an agent
		b.Claims = rex.OpenClaims("", dir)
	}
	return b, nil
}

func (c *backlogCopies) likelyFor(query string) []string {
	if _, known := c.likely[query]; !known {
		c.likely[query] = c.code.Likely(query)
	}
	return c.likely[query]
}
