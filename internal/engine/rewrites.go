package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"hench/internal/core"
	"hench/internal/git"
	"hench/internal/journal"
)

// takeRewrites deals with tracked files that a passing gate has changed, as a formatter or a generator does.
// The pass may depend on the new versions, so they go into the candidate and the gate runs again.
func (u *slotUse) takeRewrites(ctx context.Context, run *journal.GateRun, verdict core.Verdict) (core.Verdict, error) {
	p, original := u.p, u.p.Entry.Candidate
	rewritten, err := u.rewrittenByGate(ctx)
	if err != nil || len(rewritten) == 0 {
		return verdict, err
	}
	tree, rewritten, err := u.treeWithRewritten(ctx, rewritten)
	if err != nil || tree == original.Tree {
		return verdict, err
	}
	u.run.log(p, journal.Event{Kind: journal.Notice, Text: "the gate has changed " + joinPaths(rewritten) + ", so it runs again on the result"})
	if err := u.replaceCandidate(ctx, tree); err != nil {
		return core.Verdict{}, err
	}
	if err := u.checkOut(ctx, p.candidatePosition()); err != nil {
		p.Entry.Candidate = original
		return core.Verdict{Cancelled: ctx.Err() != nil}, ignoreCancel(ctx, err)
	}
	if verdict, err = u.runGate(ctx, run); err != nil || !verdict.Passed {
		p.Entry.Candidate = original
		run.Digest = fmt.Sprintf("The gate passed, but changed %s, and it fails on the result:\n%s", joinPaths(rewritten), run.Digest)
		return verdict, err
	}

	if rewritten, err = u.dropUnstableFiles(ctx, rewritten, original.Tree); err != nil || len(rewritten) == 0 {
		p.Entry.Candidate = original
		return verdict, err
	}
	if p.Record != nil {
		p.Record.TestGate.Rewritten = rewritten
	}
	p.Work.Paths = slices.Compact(slices.Sorted(slices.Values(slices.Concat(p.Work.Paths, rewritten))))
	u.run.NoteCandidate(p.Entry.Candidate)
	verdict.Rewritten = string(p.Entry.Candidate.Commit)
	return verdict, nil
}

// rewrittenByGate lists the tracked files that the last gate has changed, and that a commit may take from it.
func (u *slotUse) rewrittenByGate(ctx context.Context) ([]string, error) {
	rewritten, err := u.afterGate(ctx)
	r := u.run
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.DeleteFunc(rewritten, func(path string) bool { return r.changing[path] || matchesAny(r.GateRules.Protect, u.fromDir(path)) }), err
}

// dropUnstableFiles takes out of the candidate the files that the second gate has changed again, such as a log.
// It returns the other rewritten files.
func (u *slotUse) dropUnstableFiles(ctx context.Context, rewritten []string, original git.Hash) (kept []string, err error) {
	r := u.run
	again, err := u.rewrittenByGate(ctx)
	if err != nil || len(again) == 0 {
		return rewritten, err
	}
	r.mu.Lock()
	for _, path := range again {
		r.changing[path] = true
	}
	r.mu.Unlock()
	r.Journal.Warn("the gate changes " + joinPaths(again) + " each time that it runs, so commits do not take that from it\nHave git ignore such files.")
	tree, err := r.Repo.EditTree(context.WithoutCancel(ctx), u.p.Entry.Candidate.Tree, git.TreeEdit{From: original, Restore: again})
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(rewritten, func(path string) bool { return slices.Contains(again, path) }), u.replaceCandidate(ctx, tree)
}

func (u *slotUse) replaceCandidate(ctx context.Context, tree git.Hash) (err error) {
	candidate := u.p.Entry.Candidate
	candidate.Tree = tree
	candidate.Commit, err = u.run.Repo.CommitTree(context.WithoutCancel(ctx), git.NewCommit{Tree: tree, Parent: candidate.Onto, Message: u.p.Message, ByHench: true})
	if err != nil {
		return fmt.Errorf("take in the files that the gate has changed: %w", err)
	}
	u.p.Entry.Candidate = candidate
	return nil
}

func describeRewritten(paths []string) []string {
	if len(paths) == 0 {
		return nil
	}
	return []string{"holds what the gate itself wrote to " + joinPaths(paths)}
}

func joinPaths(paths []string) string { return clip(strings.Join(paths, ", "), 400) }
