package plan

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"hench/internal/agent"
	"hench/internal/app/console"
	"hench/internal/app/run"
	"hench/internal/engine"
	"hench/internal/git"
	"hench/internal/journal"
	"hench/internal/ui"
	"hench/internal/workspace"
)

// preparePlanner takes the checkout for an agent that only reads. sealed says that it cannot write there.
func (p *Proposer) preparePlanner(ctx context.Context) (worker engine.Worker, sealed bool, err error) {
	reading := []string{"ls", "cat", "head", "tail", "wc", "grep", "git status", "git log", "git show", "git diff", "git ls-files", "git grep"}
	if worker, err = p.Agents.Author(p.Agents.Resolve(0, nil), agent.Access{ReadOnly: true, Commands: reading}); err != nil {
		return worker, false, err
	}
	if err := worker.Agent.Check(ctx); err != nil {
		return worker, false, err
	}

	repo := p.Project.Repo
	if engine.Busy(repo) {
		return worker, false, fmt.Errorf("another hench is running in %s\nWait for it to end, or plan in another worktree.", repo.Root)
	}
	writable := slices.DeleteFunc(p.Agents.Writable(), func(path string) bool {
		return encloses(repo.Root, path) || encloses(repo.GitDir, path) || encloses(repo.CommonDir, path)
	})
	// Landlock cannot take a folder out of one that it allows, such as /tmp.
	sealed = writable != nil && !slices.ContainsFunc(writable, func(path string) bool { return encloses(path, repo.Root) })
	console.SurviveHangups()
	if p.Engine.Lease, err = engine.Acquire(repo, writable); err != nil {
		return worker, false, err
	}
	if err := p.Project.Recover(ctx, p.Engine.Lease, p.Console.Tell); err != nil {
		return worker, false, err
	}
	return worker, sealed, p.Project.HideOwnFiles()
}

func encloses(folder, path string) bool {
	rel, err := filepath.Rel(resolveLinks(folder), resolveLinks(path))
	return err == nil && filepath.IsLocal(rel)
}

func resolveLinks(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

// checkoutWatch takes back what a planner changes in a checkout, which may hold the user's own changes.
// It works with a copy of the index, so that what the user has staged stays so.
type checkoutWatch struct {
	*Proposer
	record *journal.Record
	before git.Status
	undo   func(context.Context) error // nil where the planner cannot write, and so any change is the user's
}

func (p *Proposer) watchCheckout(ctx context.Context, sealed bool, record *journal.Record) (w *checkoutWatch, err error) {
	w = &checkoutWatch{Proposer: p, record: record}
	repo := p.Project.Repo
	if w.before, err = repo.Status(ctx); err != nil || sealed {
		return w, err
	}
	if err := run.CopyIndex(w.index(), w.gitFile("plan-index-before")); err != nil {
		return nil, err
	}
	_ = os.Remove(w.gitFile("plan-index.lock")) // only the holder of the checkout uses it
	if err := run.CopyIndex(w.index(), w.gitFile("plan-index")); err != nil {
		return nil, err
	}
	view := repo.WithIndex(w.gitFile("plan-index"))
	if w.before.Head == "" || len(repo.Operations()) > 0 {
		return w, w.watchFiles(ctx, view)
	}
	return w, w.watchWork(ctx, view)
}

func (w *checkoutWatch) index() string { return filepath.Join(w.Project.Repo.GitDir, "index") }

func (w *checkoutWatch) gitFile(name string) string {
	return filepath.Join(w.Project.Repo.GitDir, "hench", name)
}

// watchWork treats the user's changes as work that is under review.
func (w *checkoutWatch) watchWork(ctx context.Context, view *git.Repo) error {
	var opts workspace.Options
	for _, entry := range w.before.Entries {
		if entry.Submodule { // an undo would take out all that differs in it
			opts.Own = append(opts.Own, entry.Path)
		}
	}
	if err := view.ResetIndex(ctx, w.before.Head); err != nil {
		return err
	}
	space, err := workspace.Open(ctx, view, opts)
	if err != nil {
		return err
	}
	space.Begin(false)
	work, err := space.Snapshot(ctx, workspace.Work{})
	w.undo = func(ctx context.Context) error {
		shelves, err := space.Undo(ctx, work, workspace.Label{Title: "Files that changed during a plan", Reason: "leftovers", Attempt: w.record.ID})
		for _, shelf := range shelves {
			w.record.Shelf = shelf.ID
			w.Console.Warn(fmt.Sprintf("the checkout changed while the agent was only to read. That is undone, and shelved: hench shelf show %s", shelf.ID))
		}
		return err
	}
	return err
}

// watchFiles does without the shelf, which needs a commit to stand on: the changed files go to a folder.
func (w *checkoutWatch) watchFiles(ctx context.Context, view *git.Repo) error {
	before, err := w.stageFiles(ctx, view)
	w.undo = func(ctx context.Context) error {
		after, err := w.stageFiles(ctx, view)
		if err != nil || after == before {
			return err
		}
		changes, err := view.Changes(ctx, before, after)
		if err != nil {
			return err
		}
		aside := w.gitFile(filepath.Join("set-aside", w.record.ID))
		for _, change := range slices.DeleteFunc(changes, func(c git.Change) bool { return c.Deleted }) {
			to := filepath.Join(aside, change.Path)
			if err := errors.Join(os.MkdirAll(filepath.Dir(to), 0o777), os.Rename(filepath.Join(view.Root, change.Path), to)); err != nil {
				return err
			}
		}
		w.Console.Warn("the checkout changed while the agent was only to read. That is undone, and any file that it wrote is in " + aside)
		return view.Switch(ctx, after, before)
	}
	return err
}

func (w *checkoutWatch) stageFiles(ctx context.Context, view *git.Repo) (git.Hash, error) {
	scan, err := view.Status(ctx)
	if err != nil {
		return "", err
	}
	var paths []string
	leftOut := workspace.LeavesOut(view.Root, w.before.Ignored)
	for _, entry := range scan.Entries {
		if entry.Unstaged && !entry.Submodule && (!entry.Untracked || !leftOut(entry.Path)) {
			paths = append(paths, entry.Path)
		}
	}
	if err := view.NewStager(ctx).Stage(paths); err != nil {
		return "", err
	}
	return view.WriteTree(ctx)
}

// putBack undoes the planner's changes, and names those that stay.
func (w *checkoutWatch) putBack(ctx context.Context) error {
	repo := w.Project.Repo
	if w.undo != nil {
		defer func() { _ = errors.Join(os.Remove(w.gitFile("plan-index")), os.Remove(w.gitFile("plan-index-before"))) }()
		if err := w.undo(ctx); err != nil {
			return fmt.Errorf("undo the agent's changes to the checkout: %w", err)
		}
		if head, err := repo.Resolve(ctx, "HEAD"); err != nil || head != w.before.Head {
			return errors.Join(errors.New("a commit was made during the plan, and is left as it is; see `git log`"), err)
		}
		if err := run.CopyIndex(w.gitFile("plan-index-before"), w.index()); err != nil {
			return fmt.Errorf("put git's index back: %w", err)
		}
	}
	now, err := repo.Status(ctx)
	if err != nil {
		return err
	}
	if paths := differingPaths(w.before.Entries, now.Entries); len(paths) > 0 {
		w.Console.Warn("the checkout changed during the plan, and this is left as it is: " + ui.Clip(strings.Join(paths, ", "), 400))
	}
	return nil
}

func differingPaths(before, now []git.Entry) []string {
	seen := map[git.Entry]int{}
	for _, entry := range slices.Concat(before, now) {
		seen[entry]++
	}
	var paths []string
	for entry, times := range seen {
		if times == 1 {
			paths = append(paths, entry.Path)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}
