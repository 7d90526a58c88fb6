package gate

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// folder is a directory, listed once. One that cannot be read is empty.
type folder struct {
	path    string
	entries []fs.DirEntry // sorted by name
}

func openFolder(path string) folder {
	if abs, err := filepath.Abs(path); err == nil {
		path = abs
	}
	entries, _ := os.ReadDir(path)
	return folder{path: path, entries: entries}
}

func (f folder) sub(name string) folder { return openFolder(filepath.Join(f.path, name)) }

// find lists the names that match a pattern, which may hold one "*".
func (f folder) find(pattern string) []string {
	prefix, suffix, wild := strings.Cut(pattern, "*")
	var names []string
	for _, entry := range f.entries {
		if name := entry.Name(); name == pattern || wild && strings.HasPrefix(name, prefix) && strings.HasSuffix(name, suffix) {
			names = append(names, name)
		}
	}
	return names
}

func (f folder) has(patterns ...string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return len(f.find(pattern)) > 0 })
}

// read returns the first MiB of a regular file, without its byte-order mark. It returns "" for anything else.
func (f folder) read(name string) string {
	path := filepath.Join(f.path, name)
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return "" // opening a named pipe would block
	}
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer func() { _ = file.Close() }()
	data, _ := io.ReadAll(io.LimitReader(file, 1<<20))
	return strings.TrimPrefix(string(data), "\ufeff")
}

// upToRepoRoot lists f and the folders above it in its repo, nearest first. Outside a repo it is f alone.
func (f folder) upToRepoRoot() []folder {
	paths := []string{f.path}
	for path := f.path; !isRepoRoot(path); {
		parent := filepath.Dir(path)
		if parent == path {
			return []folder{f}
		}
		path, paths = parent, append(paths, parent)
	}
	folders := []folder{f}
	for _, path := range paths[1:] {
		folders = append(folders, openFolder(path))
	}
	return folders
}

// isRepoRoot reports whether dir is the root of a git repo.
// Like git it ignores an empty .git folder, which Codex's sandbox leaves in each folder that it may write.
func isRepoRoot(dir string) bool {
	info, err := os.Stat(filepath.Join(dir, ".git"))
	return err == nil && (!info.IsDir() || exists(dir, ".git", "HEAD"))
}

func exists(elem ...string) bool {
	_, err := os.Lstat(filepath.Join(elem...))
	return err == nil
}

// isSampleFolder reports whether a folder's name says that it holds the tests' inputs.
func isSampleFolder(name string) bool {
	return slices.Contains([]string{"testdata", "fixtures", "__fixtures__", "node_modules"}, name)
}
