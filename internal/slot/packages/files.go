package packages

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// join makes a path of the system from a root and paths with slashes.
func join(root string, names ...string) string {
	return filepath.Join(root, filepath.FromSlash(path.Join(names...)))
}

func exists(root string, names ...string) bool {
	_, err := os.Stat(join(root, names...))
	return err == nil
}

func isDir(root string, names ...string) bool {
	info, err := os.Stat(join(root, names...))
	return err == nil && info.IsDir()
}

// read returns a regular file's contents, or nil. Reading a pipe in its place would never end.
func read(root string, names ...string) []byte {
	file := join(root, names...)
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	data, _ := os.ReadFile(file)
	return data
}

// glob returns the paths from root that match. Unlike [filepath.Glob], it takes root literally.
func glob(root string, patterns ...string) []string {
	var paths []string
	for _, pattern := range patterns {
		matches, _ := fs.Glob(os.DirFS(root), pattern) // the patterns are well-formed
		paths = append(paths, matches...)
	}
	return paths
}

// resolve follows the symlinks in a path that exists.
func resolve(file string) string {
	if resolved, err := filepath.EvalSymlinks(file); err == nil {
		return resolved
	}
	return file
}

// absolute takes a relative path from the folder base.
func absolute(base, file string) string {
	if filepath.IsAbs(file) {
		return filepath.Clean(file)
	}
	return filepath.Join(base, file)
}

// relative returns file as a path from folder, if it is folder or lies below it.
func relative(folder, file string) (rel string, inside bool) {
	rel, err := filepath.Rel(folder, file)
	if err != nil || !filepath.IsLocal(rel) {
		return "", false
	}
	return filepath.ToSlash(rel), true
}

func within(folder, file string) bool {
	_, inside := relative(folder, file)
	return inside
}

// upward lists a path from a root and the folders above it, ending with the root.
func upward(dir string) []string {
	dirs := []string{dir}
	for dir != "." && dir != "/" {
		dir = path.Dir(dir)
		dirs = append(dirs, dir)
	}
	return dirs
}

// digestFiles sums the files that exist among names, which are paths from dir.
func digestFiles(dir string, names []string) string {
	sum := sha256.New()
	for _, name := range names {
		if data := read(dir, name); data != nil {
			fmt.Fprintf(sum, "%s\x00%d\x00", name, len(data))
			sum.Write(data)
		}
	}
	return hex.EncodeToString(sum.Sum(nil))
}

func digestText(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:])
}

// assignments reads lines of the form name = value.
func assignments(data []byte) map[string]string {
	values := map[string]string{}
	for line := range strings.Lines(string(data)) {
		if name, value, ok := strings.Cut(line, "="); ok {
			values[strings.TrimSpace(name)] = strings.TrimSpace(value)
		}
	}
	return values
}
