package engine

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"hench/internal/core"
	"hench/internal/gate"
)

// vet takes finished work through the checks that cost no call: the hooks, and those on its tests.
// The outcome is empty if none objects.
func (j *job) vet(ctx context.Context) (core.Outcome, error) {
	if left := j.site.ws.Unresolved(j.Entry.Conflicts); len(left) > 0 {
		j.refuse(core.Conflict, conflictDigest(left))
		return core.Conflict, nil
	}
	outcome, err := j.runCommitHooks(ctx)
	if err != nil || outcome != "" {
		return outcome, err
	}
	if j.Attempt.GateAdvises {
		j.Detected = gate.Detect(j.site.dir)
	}
	var protected, ofTests []string
	for _, path := range j.Work.Paths {
		if j.isProtected(j.fromDir(path)) {
			protected = append(protected, path)
		}
		if gate.BearsOnTests(j.fromDir(path), j.Attempt.Gate) {
			ofTests = append(ofTests, path)
		}
	}
	if len(protected) > 0 {
		j.refuse(core.Protected, "These paths are protected (hench.testGate.protect), and must be as they were:\n"+clip(strings.Join(protected, "\n"), 4000))
		return core.Protected, nil
	}
	return "", j.noteWeakenings(context.WithoutCancel(ctx), ofTests)
}

// fromDir turns a path from the repo's root into one from the run's folder.
func (j *job) fromDir(path string) string {
	rel, _ := filepath.Rel(j.site.dir, filepath.Join(j.site.ws.Repo.Root, path)) // both are absolute
	return filepath.ToSlash(rel)
}

func (j *job) isProtected(path string) bool {
	return slices.ContainsFunc(j.GateRules.Protect, func(glob string) bool {
		glob = strings.Trim(strings.TrimPrefix(glob, "./"), "/")
		return doublestar.MatchUnvalidated(glob, path) || doublestar.MatchUnvalidated(glob+"/**", path)
	})
}

func (j *job) noteWeakenings(ctx context.Context, paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	if err := j.writeTree(ctx); err != nil {
		return err
	}
	edits, err := j.site.ws.Repo.Edits(ctx, j.Work.Base, j.Work.Tree, paths)
	changes := make([]gate.FileChange, len(edits))
	for i, edit := range edits {
		changes[i] = gate.FileChange(edit)
		changes[i].Path = j.fromDir(edit.Path)
	}
	found := gate.Weakenings(changes, j.Attempt.Gate)
	j.Weakenings = found[:min(len(found), 50)]
	j.Record.ToCheck = append(j.Record.ToCheck, j.Weakenings...)
	return err
}
