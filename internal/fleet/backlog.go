package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"hench/internal/backlog"
	"hench/internal/backlog/relay"
	"hench/internal/core"
	"hench/internal/deliver"
	"hench/internal/engine"
	"hench/internal/git"
)

// remoteBacklog is the engine.Source of one request. It is the backlog as the
// remote has it, plus the request's own changes. Requests share the target
// checkout, and hold it for one call at a time.
type remoteBacklog struct {
	target *Target
	paths  []string
	// open makes the source when it is first needed.
	open func() (*backlog.Source, error)
	// location tells the agent's commands where the backlog is. Its Files
	// folder belongs to this request.
	location relay.Location

	// tip is the branch's tip. view is tip, or a commit on tip with the
	// backlog's changes that have not landed yet.
	tip, view git.Hash
	edited    git.Hash // a commit on view with the request's changes, if it has made any
	landed    bool

	source *backlog.Source
	taken  core.ItemID
}

// with calls use while the target checkout holds the request's backlog, and
// saves what use changes. If item is not empty, the source has taken it.
func (b *remoteBacklog) with(ctx context.Context, item core.ItemID, use func(*backlog.Source) error) error {
	ctx = context.WithoutCancel(ctx)
	t := b.target
	t.mu.Lock()
	defer t.mu.Unlock()
	if err := t.show(ctx, b.tip, cmp.Or(b.edited, b.view)); err != nil {
		return fmt.Errorf("check out the backlog: %w", err)
	}
	t.view = ""
	err := b.take(item)
	if err == nil {
		err = use(b.source)
	}
	if b.landed { // The landed commit has all the changes.
		return err
	}
	edited, editErr := t.editsOn(ctx, b.view, b.paths)
	if editErr == nil {
		b.edited = edited
		t.view = cmp.Or(edited, b.view)
	}
	return errors.Join(err, editErr)
}

func (b *remoteBacklog) take(item core.ItemID) (err error) {
	if b.source == nil {
		if b.source, err = b.open(); err != nil {
			return err
		}
	}
	if item == "" || b.taken == item {
		return nil
	}
	b.taken = item
	return b.source.Adopt(item)
}

func (b *remoteBacklog) landedAs(commit git.Hash) {
	b.landed = true
	b.tip = commit
	b.view = commit
	b.edited = ""
}

// close gives up this machine's claim on the item.
func (b *remoteBacklog) close(ctx context.Context, item core.ItemID) error {
	if b.source == nil || item == "" {
		return nil
	}
	return b.source.Release(ctx, item, engine.ReleaseInfo{})
}

// serveAgent starts the relay through which the run's agent reaches the
// backlog.
func (b *remoteBacklog) serveAgent(run *engine.Run) (stop func(), err error) {
	server, err := relay.Serve(relay.Options{
		Secrets: run.Secrets,
		With: func(ctx context.Context, use func(*backlog.Backlog) error) error {
			return b.with(ctx, "", func(source *backlog.Source) error { return use(source.Backlog()) })
		},
		// The agent reads a copy, since other requests will use the target
		// checkout.
		Locate: func(ctx context.Context) (relay.Location, error) {
			return b.location, b.with(ctx, "", func(*backlog.Source) error {
				from, to := b.target.Repo.Root, b.location.Files
				return deliver.Mirror(from, to, deliver.FilesAt(b.paths, from, to))
			})
		},
	})
	if err != nil {
		return nil, err
	}
	run.Env = slices.Concat(run.Env, server.Env())
	return func() { _ = server.Close() }, nil // A failure only leaves a socket in the temporary folder.
}

// Next implements engine.Source.
func (b *remoteBacklog) Next(ctx context.Context, skip []core.ItemID) (selection *engine.Selection, err error) {
	err = b.with(ctx, "", func(source *backlog.Source) (err error) {
		selection, err = source.Next(ctx, skip)
		return err
	})
	return selection, err
}

// Assign implements engine.Source.
func (b *remoteBacklog) Assign(ctx context.Context, a engine.Attempt) (assignment engine.Assignment, err error) {
	err = b.with(ctx, a.Item.ID, func(source *backlog.Source) (err error) {
		assignment, err = source.Assign(ctx, a)
		return err
	})
	return assignment, err
}

// Inspect implements engine.Source.
func (b *remoteBacklog) Inspect(ctx context.Context, a engine.Attempt) (found engine.Inspection, err error) {
	err = b.with(ctx, a.Item.ID, func(source *backlog.Source) (err error) {
		found, err = source.Inspect(ctx, a)
		return err
	})
	return found, err
}

// Message implements engine.Source. It reads no file, and Assign has opened the
// source earlier in the same request.
func (b *remoteBacklog) Message(ctx context.Context, a engine.Attempt) engine.Message {
	return b.source.Message(ctx, a)
}

// Record implements engine.Source.
func (b *remoteBacklog) Record(ctx context.Context, a engine.Attempt) error {
	return b.with(ctx, a.Item.ID, func(source *backlog.Source) error { return source.Record(ctx, a) })
}

// Release implements engine.Source.
func (b *remoteBacklog) Release(ctx context.Context, id core.ItemID, how engine.ReleaseInfo) error {
	return b.with(ctx, "", func(source *backlog.Source) error { return source.Release(ctx, id, how) })
}
