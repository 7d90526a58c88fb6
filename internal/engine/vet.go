package engine

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"hench/internal/core"
	"hench/internal/gate"
	"hench/internal/journal"
	"hench/internal/sandbox"
)

// vet takes finished work through the checks that cost no call: the hooks, and those on its tests.
// The outcome is empty if none objects.
func (r *Run) vet(ctx context.Context) (core.Outcome, error) {
	outcome, err := r.runCommitHooks(ctx)
	if err != nil || outcome != "" {
		return outcome, err
	}
	var protected, ofTests []string
	for _, path := range r.job.work.Paths {
		if r.isProtected(r.fromDir(path)) {
			protected = append(protected, path)
		}
		if gate.BearsOnTests(r.fromDir(path), r.job.attempt.Gate) {
			ofTests = append(ofTests, path)
		}
	}
	if len(protected) > 0 {
		r.refuse(core.Protected, "These paths are protected (hench.testGate.protect), and must be as they were:\n"+clip(strings.Join(protected, "\n"), 4000))
		return core.Protected, nil
	}
	return "", r.noteWeakenings(context.WithoutCancel(ctx), ofTests)
}

// fromDir turns a path from the repo's root into one from the run's folder.
func (r *Run) fromDir(path string) string {
	rel, _ := filepath.Rel(r.Dir, filepath.Join(r.Workspace.Repo.Root, path)) // both are absolute
	return filepath.ToSlash(rel)
}

func (r *Run) isProtected(path string) bool {
	return slices.ContainsFunc(r.GateRules.Protect, func(glob string) bool {
		glob = strings.Trim(strings.TrimPrefix(glob, "./"), "/")
		return doublestar.MatchUnvalidated(glob, path) || doublestar.MatchUnvalidated(glob+"/**", path)
	})
}

func (r *Run) noteWeakenings(ctx context.Context, paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	edits, err := r.Workspace.Repo.Edits(ctx, r.job.work.Base, r.job.work.Tree, paths)
	changes := make([]gate.FileChange, len(edits))
	for i, edit := range edits {
		changes[i] = gate.FileChange(edit)
		changes[i].Path = r.fromDir(edit.Path)
	}
	found := gate.Weakenings(changes, r.job.attempt.Gate)
	r.job.weakenings = found[:min(len(found), 50)]
	r.job.record.ToCheck = append(r.job.record.ToCheck, r.job.weakenings...)
	return err
}

// toCheck tells the user of something that is not wrong in itself.
func (r *Run) toCheck(text string) {
	if record := r.job.record; record != nil {
		record.ToCheck = append(record.ToCheck, text)
	}
	r.Journal.Add(journal.Event{Kind: journal.ToCheck, Text: text})
}

// auditConfinement reports the writes that were denied since the last audit, and those that could not be.
func (r *Run) auditConfinement() {
	setup := r.Workspace.Repo.Setup()
	for _, path := range setup.Changed(r.setup) {
		r.toCheck(fmt.Sprintf("%s changed during the run; git's config and hooks can run programs", path))
	}
	r.setup = setup

	if r.Lease.writable != nil {
		if paths := slices.DeleteFunc(r.denials.Paths(r.Lease.writable), func(path string) bool { return !r.isNews(path) }); len(paths) > 0 {
			r.Journal.Warn(fmt.Sprintf("the sandbox denied a write in %s\nTo permit it, add to hench's settings: %s", strings.Join(paths, ", "), sandbox.AllowLine(paths)))
		}
	}
	r.denials = sandbox.Denials{}
}
