package slot

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"hench/internal/git"
)

// A folder of packages that is within both limits may be an agent's own writing, such as a test's fixture.
const (
	maxFixtureFiles = 200
	maxFixtureBytes = 5_000_000
)

// hasPackagesName reports whether a folder is named as a package manager would name it.
func hasPackagesName(dir string) bool {
	return isOneOf(path.Base(dir), "node_modules bower_components jspm_packages site-packages vendor")
}

// outermostPackages returns the first folder on a file's path that has the name of packages, or "".
func outermostPackages(name string) string {
	for i, c := range []byte(name) {
		if c == '/' && hasPackagesName(name[:i]) {
			return name[:i+1]
		}
	}
	return ""
}

// trackedPackages returns the folders of packages that hold both some of the new files and files that a repository tracks.
// The new files are named from the repository's root, and the folders get the prefix.
func trackedPackages(ctx context.Context, repo *git.Repo, prefix string, newFiles []string) (pathSet, error) {
	folders := pathSet{}
	for _, name := range newFiles {
		if folder := outermostPackages(name); folder != "" {
			folders[folder] = true
		}
	}
	files, err := repo.TrackedIn(ctx, slices.Sorted(maps.Keys(folders)))
	if err != nil {
		return nil, fmt.Errorf("look for packages that are committed: %w", err)
	}
	tracked := pathSet{}
	for _, name := range files {
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			if hasPackagesName(dir) {
				tracked[prefix+dir+"/"] = true
			}
		}
	}
	return tracked, nil
}

func untrackedIn(scan git.Status) (names []string) {
	for _, entry := range scan.Entries {
		if entry.Untracked {
			names = append(names, entry.Path)
		}
	}
	return names
}

// saveFixture copies a folder of packages that no commit takes to the attempt's left-out files,
// unless the folder is large or a package manager has marked it as its own.
func (s *Slot) saveFixture(folder string) error {
	root := filepath.Join(s.Root(), folder)
	marks := []string{".package-lock.json", ".modules.yaml", ".yarn-integrity", ".yarn-state.yml"}
	if !hasPackagesName(folder) || slices.ContainsFunc(marks, func(mark string) bool { return exists(filepath.Join(root, mark)) }) {
		return nil
	}
	for _, file := range filesIfFew(root) {
		if err := copyFile(filepath.Join(root, file), filepath.Join(s.savedDir(), folder, file)); err != nil && !errors.Is(err, fs.ErrPermission) {
			return fmt.Errorf("save %q: %w", folder+file, err)
		}
	}
	return nil
}

// filesIfFew lists the files below a folder, or none if they exceed a fixture's limits.
func filesIfFew(root string) (files []string) {
	var size int64
	_ = fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return nil //nolint:nilerr // what cannot be read cannot be saved
		}
		if info, err := entry.Info(); err == nil {
			size += info.Size()
		}
		if files = append(files, name); len(files) > maxFixtureFiles || size > maxFixtureBytes {
			files = nil
			return fs.SkipAll
		}
		return nil
	})
	return files
}
