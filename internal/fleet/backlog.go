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

// remoteBacklog is the engine.Source of one request: the backlog as the remote has it, with the request's own changes.
// Requests take turns at the target checkout, for one call at a time.
type remoteBacklog struct {
	target *Target
	paths  []string
	// open makes the source, the first time that one is needed.
	open func() (*backlog.Source, error)
	// location is for the agent's commands. Its Files is a folder of the request's own.
	location relay.Location

	// view is tip, or a commit on it with the changes that have yet to land.
	tip, view git.Hash
	edited    git.Hash // a commit on view with the request's changes, if it has made any
	landed    bool

	source *backlog.Source
	taken  core.ItemID
}

// with calls use while the target checkout holds the request's backlog, and keeps the changes. The source has the item, unless that is empty.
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
	if b.landed { // the commit has all the changes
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

// serveAgent gives the agent of a run its way to the backlog, until stop is called.
func (b *remoteBacklog) serveAgent(run *engine.Run) (stop func(), err error) {
	server, err := relay.Serve(relay.Options{
		Secrets: run.Secrets,
		With: func(ctx context.Context, use func(*backlog.Backlog) error) error {
			return b.with(ctx, "", func(source *backlog.Source) error { return use(source.Backlog()) })
		},
		// The agent reads a copy, since the target checkout goes on to other requests.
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
	return func() { _ = server.Close() }, nil // what stays is a socket in the temporary folder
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

// Message implements engine.Source. It follows Assign in the same request, and reads no file.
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
