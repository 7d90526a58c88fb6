package slot

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"hench/internal/git"
	"hench/internal/proc"
)

// untrackedFolders lists, from the slot's root, the outermost folders that hold no tracked file.
// Git runs no filter for this, so it needs no keeper and can run while the keeper is busy.
func (s *Slot) untrackedFolders(ctx context.Context, all []*repoFiles) (folders []string, err error) {
	for _, files := range all {
		if !isFolder(s.Root(), files.prefix) { // an agent may have deleted a submodule
			continue
		}
		names, err := files.view.WithRunner(proc.Direct{}).UntrackedFolders(ctx)
		if err != nil {
			return nil, fmt.Errorf("list the untracked folders of %s: %w", files.view.Root, err)
		}
		for _, name := range names {
			folders = append(folders, files.prefix+name)
		}
	}
	return folders, nil
}

// foldersIn lists the folders at and below some paths, each ahead of those in it. It enters none that skip covers.
func (s *Slot) foldersIn(paths []string, skip pathSet) (folders []string) {
	for _, top := range paths {
		if !isFolder(s.Root(), top) {
			continue
		}
		_ = filepath.WalkDir(filepath.Join(s.Root(), top), func(folder string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.IsDir() {
				return nil //nolint:nilerr // a folder that cannot be read stays as it is
			}
			name, _ := filepath.Rel(s.Root(), folder) // both are absolute
			if name = filepath.ToSlash(name); entry.Name() == ".git" || skip.covering(name) != "" {
				return fs.SkipDir
			}
			folders = append(folders, name)
			return nil
		})
	}
	return folders
}

// notWork returns the files and folders that snapshots leave out.
func (s *Slot) notWork() pathSet {
	paths := newPathSet(s.untracked())
	maps.Copy(paths, s.rules.ignoredThere)
	for _, files := range s.files.all() {
		maps.Copy(paths, files.ignored)
	}
	return paths
}

// removeEmptyFolders removes the folders that an agent has made or left empty.
// No commit can hold an empty folder, so a gate must not depend on one.
func (s *Slot) removeEmptyFolders(changed []git.Change) {
	paths := s.files.newFolders
	s.files.newFolders = nil
	for _, change := range changed {
		if change.Deleted {
			paths = append(paths, change.Path)
		}
	}
	if len(paths) == 0 || s.rules.folders == nil {
		return
	}
	skip, submodules := s.notWork(), pathSet{}
	for _, files := range s.files.all() {
		submodules[path.Clean(files.prefix)] = true
		for name := range files.absent {
			skip[files.prefix+name+"/"] = true
		}
	}
	remove := func(name string) bool {
		if s.rules.folders[name] || submodules[name] || skip.covering(name) != "" {
			return false
		}
		folder := filepath.Join(s.Root(), name)
		return !exists(folder) || isFolder(s.Root(), name) && os.Remove(folder) == nil
	}
	for _, name := range slices.Backward(slices.Concat(paths, s.foldersIn(paths, skip))) {
		for name != "." && remove(name) {
			name = path.Dir(name)
		}
	}
}

// keepUsersFolders marks the folders that a lent repository has now, so that they stay even if they become empty.
func (f *repoFiles) keepUsersFolders(ctx context.Context, s *Slot) error {
	untracked, err := s.untrackedFolders(ctx, []*repoFiles{f})
	if err != nil {
		return err
	}
	maps.Copy(s.rules.folders, newPathSet(s.foldersIn(untracked, s.rules.ignoredThere)))
	tracked, err := f.user.FoldersOf(ctx, f.at.Head)
	for _, name := range tracked {
		s.rules.folders[f.prefix+name] = true
	}
	return err
}
