// Package resident holds what is common to agents whose process keeps running between calls: starting and
// stopping it, the deadlines and transcript of a call, and a client for agents that serve HTTP.
package resident

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"hench/internal/agent"
)

// Conn is an adapter's state for one process.
type Conn interface {
	// CleanUp removes what hench has left in a process that is about to be ended.
	CleanUp(ctx context.Context)
}

// Pool keeps an agent's processes, at most as many as there have been calls at once.
// An adapter embeds it, and adds Traits and Call. It is safe for concurrent use.
type Pool[C Conn] struct {
	agent.Program
	connect Connect[C]

	mu      sync.Mutex
	members []*member[C]
}

// Connect starts p, and returns once it is ready for work.
type Connect[C Conn] func(ctx context.Context, call *Call, p *Process) (C, error)

// NewPool returns a pool that starts its first process at the first call.
func NewPool[C Conn](program agent.Program, connect Connect[C]) *Pool[C] {
	return &Pool[C]{Program: program, connect: connect}
}

// Check implements agent.Agent, by asking the program for its version.
func (p *Pool[C]) Check(ctx context.Context) error { return p.CLI.Check(ctx) }

type member[C Conn] struct {
	dir     string
	env     []string
	process *Process
	conn    C
	busy    bool
}

// Do calls work with a process that was started with the request's folder and environment.
// The context of work ends at the request's deadlines, and Do then returns the deadline's error.
// After a failure the process is ended, so that nothing that it started goes on writing.
func (p *Pool[C]) Do(ctx context.Context, req agent.Request, work func(context.Context, *Call, C) error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	m, reused, replaced := p.take(req)
	if replaced != nil {
		_ = replaced.end(true) // its fate does not bear on this call
	}
	ctx, call, finish := watch(ctx, req, m.process)
	defer finish()

	var err error
	if !reused {
		m.conn, err = p.connect(ctx, call, m.process)
	}
	connected := err == nil
	if connected {
		call.Alive()
		err = work(ctx, call, m.conn)
	}
	if ctx.Err() == nil && (err == nil || errors.Is(err, agent.ErrNoSession)) {
		p.release(m)
		return err
	}

	if err != nil {
		err = m.process.explain(ctx, err)
	}
	if exit, ok := errors.AsType[*agent.ExitError](err); ok && !connected {
		err = p.sortRefusal(exit)
	}
	p.remove(m)
	return cmp.Or(err, m.end(connected))
}

// ErrorFor is Sort, but it also returns an error, in f's words, for an ordinary failure.
func (p *Pool[C]) ErrorFor(f agent.Failure) error {
	if err := p.Sort(f); err != nil {
		return err
	}
	return fmt.Errorf("%s reported an error: %s", p.CLI.Name, cmp.Or(f.Message, f.Words))
}

// Close ends every process. A call that is under way fails.
func (p *Pool[C]) Close() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	var errs []error
	for _, m := range p.members {
		errs = append(errs, m.end(!m.busy))
	}
	p.members = nil
	return errors.Join(errs...)
}

// take returns an idle member that suits req.
// Otherwise it makes a new one, and returns any idle member that this replaces.
func (p *Pool[C]) take(req agent.Request) (m *member[C], reused bool, replaced *member[C]) {
	p.mu.Lock()
	defer p.mu.Unlock()
	i := slices.IndexFunc(p.members, func(m *member[C]) bool { return !m.busy && m.dir == req.Dir })
	if i < 0 {
		i = slices.IndexFunc(p.members, func(m *member[C]) bool { return !m.busy })
	}
	if i >= 0 {
		old := p.members[i]
		if old.dir == req.Dir && slices.Equal(old.env, req.Env) && old.process.running() {
			old.busy = true
			return old, true, nil
		}
		p.members = slices.Delete(p.members, i, i+1)
		replaced = old
	}
	m = &member[C]{dir: req.Dir, env: slices.Clone(req.Env), process: newProcess(p.CLI), busy: true}
	p.members = append(p.members, m)
	return m, false, replaced
}

func (p *Pool[C]) release(m *member[C]) {
	p.mu.Lock()
	defer p.mu.Unlock()
	m.busy = false
}

func (p *Pool[C]) remove(m *member[C]) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.members = slices.DeleteFunc(p.members, func(other *member[C]) bool { return other == m })
}

// sortRefusal classifies an exit that came before any work, so that the output cannot hold a model's words.
func (p *Pool[C]) sortRefusal(exit *agent.ExitError) error {
	if err := p.Sort(agent.Failure{Words: exit.Stderr, Message: exit.Error()}); err != nil {
		return err
	}
	if exit.RefusedToStart() {
		return &agent.Error{Class: agent.Permanent, Message: exit.Error(), Fix: "Check the command and the arguments that are configured for " + p.CLI.Name + "."}
	}
	return exit
}

func (m *member[C]) end(cleanUp bool) error {
	if cleanUp && m.process.running() {
		ctx, cancel := CleanupContext(context.Background())
		defer cancel()
		m.conn.CleanUp(ctx)
	}
	return m.process.stop()
}
