package deliver

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"hench/internal/atomicfile"
	"hench/internal/git"
	"hench/internal/slot"
)

// Copy is a checkout that only hench uses, for a backlog that it cannot keep in the user's.
// It has all of a commit's files, since a task file may draw on those beside it.
type Copy struct {
	Repo *git.Repo // a view of the user's repository with the copy as its work tree
	dir  string
}

// CopyIn returns the copy of a repository that is kept in dir. Load makes it.
func CopyIn(repo *git.Repo, dir string) *Copy {
	view := repo.WithWorkTree(filepath.Join(dir, "files"), repo.GitDir).WithIndex(filepath.Join(dir, "index"))
	return &Copy{Repo: view.Whole().WithoutLargeFiles(), dir: dir}
}

// completeMarker names a marker file, which exists only while the copy is complete.
const completeMarker = "whole"

// Exists reports whether the copy has been loaded, and not removed since.
func (c *Copy) Exists() bool {
	_, err := os.Stat(filepath.Join(c.dir, completeMarker))
	return err == nil
}

// Fill makes the copy hold a commit, with the files at some paths as they are in the checkout with the given root.
func (c *Copy) Fill(ctx context.Context, commit git.Hash, root string, paths []string) error {
	if err := errors.Join(c.Remove(), c.load(ctx, commit, commit)); err != nil {
		return err
	}
	if err := Mirror(root, c.Repo.Root, FilesAt(paths, root, c.Repo.Root)); err != nil {
		return err
	}
	for _, path := range paths { // an empty folder can be a store
		if info, err := os.Stat(filepath.Join(root, path)); err == nil && info.IsDir() {
			if err := os.MkdirAll(filepath.Join(c.Repo.Root, path), 0o777); err != nil {
				return err
			}
		}
	}
	return c.markComplete()
}

func (c *Copy) markComplete() error {
	return os.WriteFile(filepath.Join(c.dir, completeMarker), nil, 0o666)
}

// Load makes the copy hold the files of view, as changes to commit that are not staged.
func (c *Copy) Load(ctx context.Context, commit, view git.Hash) error {
	if err := c.load(ctx, commit, view); err != nil {
		return err
	}
	return c.markComplete()
}

func (c *Copy) load(ctx context.Context, commit, view git.Hash) error {
	if err := os.MkdirAll(c.Repo.Root, 0o777); err != nil {
		return err
	}
	_ = os.Remove(filepath.Join(c.dir, "index.lock")) // only the copy's holder uses this index, so a lock is a dead hench's
	err := c.Repo.ForceTree(ctx, view)
	if err == nil {
		err = c.Repo.CleanUntracked(ctx)
	}
	if err == nil && view != commit {
		err = c.Repo.ResetIndex(ctx, commit)
	}
	if err != nil {
		return fmt.Errorf("copy the backlog of %s: %w", commit.Short(), err)
	}
	return nil
}

// Remove deletes the copy.
func (c *Copy) Remove() error {
	if err := os.Remove(filepath.Join(c.dir, completeMarker)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.RemoveAll(c.dir)
}

// changed lists the files at some paths that have changed in the copy since it was loaded, or since a commit last took them.
func (c *Copy) changed(ctx context.Context, paths []string) (changed []string, err error) {
	status, err := c.Repo.StatusOf(ctx, paths)
	for _, entry := range status.Entries {
		if entry.Unstaged && committable(entry) {
			changed = append(changed, entry.Path)
		}
	}
	return changed, err
}

// Tree returns the tree of commit with the copy's changes at some paths.
func (c *Copy) Tree(ctx context.Context, commit git.Hash, paths []string) (tree git.Hash, err error) {
	changed, err := c.changed(ctx, paths)
	if err != nil {
		return "", err
	}
	if len(changed) == 0 {
		return c.Repo.TreeOf(ctx, commit)
	}
	err = c.Repo.WithScratchIndex(func(scratch *git.Repo) (err error) {
		if err := errors.Join(scratch.ReadTree(ctx, commit), scratch.UpdateIndex(ctx, changed)); err != nil {
			return err
		}
		tree, err = scratch.WriteTree(ctx)
		return err
	})
	return tree, err
}

// Shelve saves the copy's changes at some paths on top of a commit. The shelf is zero if there are none.
func (c *Copy) Shelve(ctx context.Context, commit git.Hash, paths []string) (slot.Shelf, error) {
	tree, err := c.Tree(ctx, commit, paths)
	if err != nil {
		return slot.Shelf{}, fmt.Errorf("save the changes to the backlog: %w", err)
	}
	if same, err := c.Repo.TreeOf(ctx, commit); err != nil || same == tree {
		return slot.Shelf{}, err
	}
	return slot.Shelve(ctx, c.Repo, slot.Work{Base: commit, Tree: tree}, slot.Label{Title: "Changes to the backlog", Reason: "no commit came to take them"})
}

// FilesAt lists the files at some paths below any of the roots.
func FilesAt(paths []string, roots ...string) []string {
	names := map[string]bool{}
	for _, root := range roots {
		for _, path := range paths {
			_ = fs.WalkDir(os.DirFS(root), path, func(name string, entry fs.DirEntry, err error) error {
				if err == nil && entry.Type().IsRegular() {
					names[name] = true
				}
				return nil // a store need not have all its parts
			})
		}
	}
	return slices.Sorted(maps.Keys(names))
}

// Mirror makes some files below one root what they are below another.
func Mirror(from, to string, files []string) error {
	for _, name := range files {
		if err := mirrorFile(filepath.Join(from, name), filepath.Join(to, name)); err != nil {
			return fmt.Errorf("copy the backlog's %q: %w", name, err)
		}
	}
	return nil
}

func mirrorFile(from, to string) error {
	info, err := os.Stat(from)
	if errors.Is(err, fs.ErrNotExist) {
		return os.RemoveAll(to) // the target may be missing too, as a lock file often is
	}
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	if old, err := os.ReadFile(to); err == nil && bytes.Equal(old, data) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
		return err
	}
	return atomicfile.WriteUnsynced(to, data, info.Mode().Perm())
}
