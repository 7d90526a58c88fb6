package slot

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"hench/internal/git"
)

// submoduleRefs keeps, in a submodule's repository, the commits that agents have made in it.
const submoduleRefs = "refs/hench/commits/"

// openSubmodules finds those of the index's submodules that the user has checked out, and returns the commits that the index names.
func (f *repoFiles) openSubmodules(ctx context.Context, s *Slot) (map[string]git.Hash, error) {
	var commits map[string]git.Hash
	if len(f.submodules) > 0 || exists(filepath.Join(f.view.Root, ".gitmodules")) {
		var err error
		if commits, err = f.view.Gitlinks(ctx); err != nil {
			return nil, err
		}
	}
	open := map[string]*repoFiles{}
	f.absent = map[string]git.Hash{}
	for path, commit := range commits {
		sub := f.submodules[path]
		if sub == nil {
			var err error
			if sub, err = f.openSubmodule(ctx, s, path, commit); err != nil {
				return nil, fmt.Errorf("open the submodule %q: %w", path, err)
			}
		}
		if sub != nil {
			open[path] = sub
		} else {
			f.absent[path] = commit
		}
	}
	f.submodules = open
	return commits, nil
}

// ignoredInSubmodules lists what git ignores in the submodules of a checkout, at any depth, as paths from its root.
func ignoredInSubmodules(ctx context.Context, repo *git.Repo) (paths []string, err error) {
	if !exists(filepath.Join(repo.Root, ".gitmodules")) {
		return nil, nil
	}
	commits, err := repo.Gitlinks(ctx)
	if err != nil {
		return nil, fmt.Errorf("list the submodules of %s: %w", repo.Root, err)
	}
	for path := range commits {
		sub := repo.OpenSubmodule(ctx, path)
		if sub == nil {
			continue
		}
		scan, err := sub.Scan(ctx)
		if err != nil {
			return nil, fmt.Errorf("scan %s: %w", sub.Root, err)
		}
		deeper, err := ignoredInSubmodules(ctx, sub)
		if err != nil {
			return nil, err
		}
		for _, name := range slices.Concat(scan.Ignored, deeper) {
			paths = append(paths, path+"/"+name)
		}
	}
	return paths, nil
}

// openSubmodule opens the files of the submodule at a path.
// It returns nil if the user has not checked that submodule out.
func (f *repoFiles) openSubmodule(ctx context.Context, s *Slot, path string, commit git.Hash) (*repoFiles, error) {
	user := f.user.OpenSubmodule(ctx, path)
	if user == nil && s.opts.Remote { // no user works in a worker's clone, so nobody has checked its submodules out
		if err := f.user.InitSubmodule(ctx, path); err != nil {
			return nil, err
		}
		user = f.user.OpenSubmodule(ctx, path)
	}
	if user == nil {
		return nil, nil
	}
	root := filepath.Join(f.view.Root, path)
	if err := os.MkdirAll(root, 0o777); err != nil {
		return nil, err
	}
	sub := &repoFiles{prefix: f.prefix + path + "/", user: user, at: Position{Head: commit}}
	sub.index = filepath.Join(filepath.Dir(s.files.index), fmt.Sprintf("index-%.8x", sha256.Sum256([]byte(sub.prefix))))
	return sub, f.agent.openSubmodule(ctx, s, sub, root)
}

func (f *repoFiles) checkOutSubmodules(ctx context.Context, s *Slot) error {
	commits, err := f.openSubmodules(ctx, s)
	if err != nil {
		return err
	}
	for _, path := range f.filledSubmodules(s) {
		root := filepath.Join(f.view.Root, path)
		if err := errors.Join(os.RemoveAll(root), os.Mkdir(root, 0o777)); err != nil {
			return fmt.Errorf("empty the submodule %q: %w", path, err)
		}
	}
	for path, sub := range f.submodules {
		tree, err := sub.treeOf(ctx, commits[path])
		if err == nil {
			err = os.MkdirAll(sub.view.Root, 0o777) // an agent may have deleted it
		}
		if err == nil {
			err = sub.checkOut(ctx, s, Position{Head: commits[path], HeadTree: tree, Tree: tree})
		}
		if err != nil {
			return fmt.Errorf("submodule %q: %w", path, err)
		}
	}
	return nil
}

// treeOf returns the tree of a submodule's commit, which it fetches if the user has yet to.
func (f *repoFiles) treeOf(ctx context.Context, commit git.Hash) (git.Hash, error) {
	if commit == f.at.Head && f.at.HeadTree != "" {
		return f.at.HeadTree, nil
	}
	if tree, err := f.user.TreeOf(ctx, commit); err == nil {
		return tree, nil
	}
	if err := f.user.Fetch(ctx, "origin", string(commit)+":"+submoduleRefs+string(commit)); err != nil {
		return "", err
	}
	return f.user.TreeOf(ctx, commit)
}

// takeSubmodules stages each submodule in which the agent has checked out another commit.
// Changes that are not committed in a submodule cannot land, and go to its own shelf.
func (f *repoFiles) takeSubmodules(ctx context.Context, s *Slot, work *Work) error {
	for path, sub := range f.submodules {
		if !exists(sub.view.Root) {
			delete(f.submodules, path)
			continue
		}
		head, err := sub.takeAsSubmodule(ctx, s, work)
		if err != nil {
			return fmt.Errorf("submodule %q: %w", path, err)
		}
		if head == sub.at.Head {
			continue
		}
		if s.opts.Remote {
			work.Fault = fmt.Sprintf("The submodule %s is at another commit, which other machines may lack. Run this task with `hench run`.", path)
		}
		if err := f.view.StageGitlink(ctx, path, head); err != nil {
			return err
		}
		f.changed = append(f.changed, git.Change{Path: path})
		if f.tree, err = f.view.WriteTree(ctx); err != nil {
			return err
		}
	}
	return f.saveFilledSubmodules(ctx, s, work)
}

const inAbsentSubmodule exclusion = "a submodule that your checkout has empty"

// filledSubmodules lists the submodules that the user has not checked out,
// and that something other than the set-up has filled in the slot.
// No scan looks into them, and their git folders are deleted with the agent's repository.
func (f *repoFiles) filledSubmodules(s *Slot) (paths []string) {
	for path := range f.absent {
		root := filepath.Join(f.view.Root, path)
		resolved, _ := filepath.EvalSymlinks(root)
		if entries, _ := os.ReadDir(root); len(entries) > 0 && resolved == root && !s.rules.lent && !s.rules.setUp[f.prefix+path+"/"] {
			paths = append(paths, path)
		}
	}
	return paths
}

// saveFilledSubmodules saves a copy of each filled submodule that the agent has changed, and marks the work as unusable.
func (f *repoFiles) saveFilledSubmodules(ctx context.Context, s *Slot, work *Work) error {
	for _, path := range f.filledSubmodules(s) {
		root, name := filepath.Join(f.view.Root, path), f.prefix+path
		scan, err := f.agent.repo().WithWorkTree(root, filepath.Join(root, ".git")).WithRunner(s.keeper).Status(ctx)
		if err == nil && scan.Head == f.absent[path] && len(scan.Entries) == 0 {
			continue
		}
		work.Fault = fmt.Sprintf("The submodule %s is not checked out in the user's repository, so changes in it cannot land.", name)
		work.LeftOut = append(work.LeftOut, excluded{name + "/", inAbsentSubmodule}.leftOut())
		err = filepath.WalkDir(root, func(file string, _ fs.DirEntry, _ error) error {
			return copyFile(file, filepath.Join(s.savedDir(), name, strings.TrimPrefix(file, root)))
		})
		if err != nil {
			return fmt.Errorf("save the submodule %q: %w", path, err)
		}
	}
	return nil
}

// checkSubmoduleList refuses work that adds a submodule or turns one into plain files, of which only .gitmodules would land.
func (f *repoFiles) checkSubmoduleList(sorted changes, past history, work *Work) {
	if !slices.Contains(git.Paths(sorted.work), ".gitmodules") {
		return
	}
	for _, left := range sorted.excluded {
		if left.why == isNestedRepo {
			work.Fault = fmt.Sprintf("A commit of hench's cannot add the submodule %s. A person has to add it.", filepath.Clean(left.path))
		}
	}
	for _, path := range past.removed {
		if f.submodules[path] != nil && exists(filepath.Join(f.view.Root, path)) {
			work.Fault = fmt.Sprintf("The submodule %s was taken out of the index, and its folder is still there. A commit of hench's can only remove it whole.", f.prefix+path)
		}
	}
}

// takeAsSubmodule saves what the agent has done in a submodule, and returns the commit that it has left checked out.
func (f *repoFiles) takeAsSubmodule(ctx context.Context, s *Slot, work *Work) (git.Hash, error) {
	history, err := f.takeFiles(ctx, s, work)
	if err != nil {
		return "", err
	}
	if history.head != f.at.Head {
		if err := f.user.SetRef(ctx, submoduleRefs+string(history.head), history.head); err != nil {
			return "", err
		}
	}
	committed, err := f.treeOf(ctx, history.head)
	if err != nil || committed == f.tree {
		return history.head, err
	}
	work.Fault = fmt.Sprintf("The submodule %s has changes that are not committed in it, so no commit here can hold them.", filepath.Clean(f.prefix))
	label := s.label
	label.Reason = "not committed in a submodule"
	return history.head, f.shelve(ctx, s, Work{Base: history.head, Tree: f.tree}, label)
}
