package workspace

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"hench/internal/core"
	"hench/internal/git"
)

// MoveTo puts one of hench's own worktrees at a commit, whose tree is given if it is known.
// All that it held of any worth has been parked or shelved.
func (w *Workspace) MoveTo(ctx context.Context, commit, tree git.Hash) error {
	err := w.pastLocks(ctx, func() error {
		for _, op := range w.Repo.Operations() {
			if err := w.Repo.Quit(ctx, op); err != nil {
				return err
			}
		}
		if err := w.Repo.ForceCheckOut(ctx, commit); err != nil {
			return err
		}
		return w.Rescan(ctx)
	})
	if err != nil {
		return err
	}
	filter := w.newFilter()
	for _, entry := range w.scan.Entries {
		switch {
		case entry.Submodule:
			err = errors.Join(err, w.Repo.UpdateSubmodules(ctx))
		case entry.Untracked && !under(entry.Path, w.mark.Private) && filter.reason(entry.Path) == "":
			err = errors.Join(err, os.Remove(filepath.Join(w.Repo.Root, entry.Path)))
		}
	}
	w.scan.Entries = nil
	w.mark.Tip, w.tipTree = commit, tree
	if tree == "" {
		err = errors.Join(err, w.setTip(ctx, commit))
	}
	return err
}

// Adopt takes what a worktree's set-up has made there to be part of the furniture, and undoes its changes to tracked files.
func (w *Workspace) Adopt(ctx context.Context) error {
	if err := w.Rescan(ctx); err != nil {
		return err
	}
	filter := w.newFilter()
	for _, entry := range w.scan.Entries {
		if entry.Untracked && w.isWork(entry.Path) && filter.reason(entry.Path) != isDependency {
			w.mark.Private = append(w.mark.Private, entry.Path)
		}
	}
	for _, left := range filter.leftOut {
		w.mark.Private = append(w.mark.Private, left.Path)
	}
	return w.MoveTo(ctx, w.mark.Tip, w.tipTree)
}

// Bring copies into a new worktree the files of home that it lacks: those that match globs in the
// project's folder, and git's hooks. It returns the virtual environments among them, which it passes over.
func (w *Workspace) Bring(ctx context.Context, home *git.Repo, project string, globs []string) (skipped []string, err error) {
	var paths []string
	if hooks, err := filepath.Rel(home.Root, home.HooksDir()); err == nil && filepath.IsLocal(hooks) && !strings.HasPrefix(home.HooksDir(), home.CommonDir) {
		paths = append(paths, hooks)
	}
	for _, glob := range globs {
		matches, _ := doublestar.Glob(os.DirFS(filepath.Join(home.Root, project)), strings.Trim(strings.TrimPrefix(glob, "./"), "/")) // the settings have checked it
		for _, match := range matches {
			paths = append(paths, filepath.Join(project, match))
		}
	}
	for _, path := range paths {
		if env := virtualEnvironment(home.Root, path); env != "" {
			skipped = append(skipped, env)
		} else if _, missing := os.Lstat(filepath.Join(w.Repo.Root, path)); missing != nil {
			if err := copyPath(filepath.Join(home.Root, path), filepath.Join(w.Repo.Root, path)); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return skipped, err
			}
			w.mark.Private = append(w.mark.Private, filepath.ToSlash(path))
		}
	}
	if _, err := os.Stat(filepath.Join(w.Repo.Root, ".gitmodules")); err == nil {
		return skipped, w.Repo.UpdateSubmodules(ctx)
	}
	return skipped, nil
}

// virtualEnvironment returns the one that a path is or lies in, if any.
func virtualEnvironment(root, path string) string {
	for ; path != "."; path = filepath.Dir(path) {
		if _, err := os.Stat(filepath.Join(root, path, "pyvenv.cfg")); err == nil {
			return path
		}
	}
	return ""
}

func copyPath(from, to string) error {
	info, err := os.Stat(from)
	if err != nil {
		return err
	}
	if info.IsDir() {
		return os.CopyFS(to, os.DirFS(from))
	}
	data, err := os.ReadFile(from)
	if err == nil {
		err = os.MkdirAll(filepath.Dir(to), 0o777)
	}
	if err != nil {
		return err
	}
	return os.WriteFile(to, data, info.Mode().Perm())
}

// Rebase brings parked work into a worktree that holds none, on top of its tip. Files that conflict get markers.
func (w *Workspace) Rebase(ctx context.Context, parked Work) (Work, []string, error) {
	merged, conflicts, err := Merge(ctx, w.Repo, parked, w.mark.Tip)
	if err != nil {
		return parked, nil, err
	}
	work := Work{Base: w.mark.Tip, Tree: merged.Tree, Changed: merged.Tree != w.tipTree, Messages: parked.Messages}
	return work, conflicts, w.Repo.Switch(ctx, w.tipTree, merged.Tree)
}

// Unresolved returns those of the files that still hold a conflict marker.
func (w *Workspace) Unresolved(paths []string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		data, _ := os.ReadFile(filepath.Join(w.Repo.Root, path)) // one that is gone holds none
		return !bytes.HasPrefix(data, []byte("<<<<<<< ")) && !bytes.Contains(data, []byte("\n<<<<<<< ")) && !bytes.Contains(data, []byte("\n>>>>>>> "))
	})
}

// MoveLeftOut moves to a folder the files that a snapshot left out, but for those that a set-up or a build makes again.
func (w *Workspace) MoveLeftOut(leftOut []core.LeftOut, dir string) (moved bool, err error) {
	for _, left := range leftOut {
		from, to := filepath.Join(w.Repo.Root, left.Path), filepath.Join(dir, left.Path)
		if _, gone := os.Lstat(from); gone != nil || left.Why == isDependency || left.Why == wasIgnored {
			continue
		}
		if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
			return moved, err
		}
		if os.Rename(from, to) != nil { // the two may be on different file systems
			if err := copyPath(from, to); err != nil {
				return moved, err
			}
		}
		moved, err = true, errors.Join(err, os.RemoveAll(from))
	}
	return moved, err
}
