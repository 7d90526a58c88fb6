package engine

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"hench/internal/core"
)

// A check looks at finished work in its slot. It passes the work on with an empty outcome, or refuses it with words for the repair.
type check func(ctx context.Context, u *slotUse) (core.Outcome, error)

// checks lists, in order, the checks that need no call to an agent.
// The hooks come early, since a formatter changes the tree.
// Secrets are checked again after the hooks, since a hook may write one.
func checks() []check {
	return []check{checkConflicts, checkSecrets, runCommitHooks, checkSecrets, checkProtectedPaths, detectGate, readEvidence}
}

func (u *slotUse) check(ctx context.Context) (core.Outcome, error) {
	for _, check := range checks() {
		if outcome, err := check(ctx, u); err != nil || outcome != "" {
			return outcome, err
		}
	}
	return "", nil
}

// detectGate finds the test command that the work brings to a project with none.
func detectGate(ctx context.Context, u *slotUse) (core.Outcome, error) {
	if u.p.Attempt.GateAdvises {
		u.p.Detected = u.detect(ctx, u.p.Work.Tree)
	}
	return "", nil
}

// checkConflicts refuses work that still has the markers of a conflict that the agent was asked to resolve.
func checkConflicts(_ context.Context, u *slotUse) (core.Outcome, error) {
	left := slices.DeleteFunc(slices.Clone(u.p.Entry.Conflicts), func(path string) bool {
		data, _ := os.ReadFile(filepath.Join(u.Root(), path)) // a deleted file has no markers
		data = append([]byte("\n"), data...)
		return !bytes.Contains(data, []byte("\n<<<<<<< ")) && !bytes.Contains(data, []byte("\n>>>>>>> "))
	})
	if len(left) == 0 {
		return "", nil
	}
	u.p.refuse(core.Conflict, conflictDigest(left))
	return core.Conflict, nil
}

func checkProtectedPaths(_ context.Context, u *slotUse) (core.Outcome, error) {
	protected := slices.DeleteFunc(slices.Concat(u.p.Work.Paths, u.p.Work.Dropped), func(path string) bool {
		return !matchesAny(u.run.GateRules.Protect, u.fromDir(path))
	})
	if len(protected) == 0 {
		return "", nil
	}
	u.p.refuse(core.Protected, "These paths are protected (hench.testGate.protect), and must be as they were:\n"+clip(strings.Join(protected, "\n"), 4000))
	return core.Protected, nil
}

func matchesAny(globs []string, path string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		glob = strings.Trim(strings.TrimPrefix(glob, "./"), "/")
		return doublestar.MatchUnvalidated(glob, path) || doublestar.MatchUnvalidated(glob+"/**", path)
	})
}

// fromDir turns a path from the repo's root into one from the project's folder.
func (u *slotUse) fromDir(path string) string {
	rel, _ := filepath.Rel(u.Dir(), filepath.Join(u.Root(), path)) // both are absolute
	return filepath.ToSlash(rel)
}
