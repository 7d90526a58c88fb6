package sandbox

import (
	"os"
	"path/filepath"
	"strings"
)

const separator = string(filepath.Separator)

// within reports whether path is folder or lies below it. Both must be clean.
func within(path, folder string) bool {
	return path == folder || strings.HasPrefix(path, strings.TrimSuffix(folder, separator)+separator)
}

// resolve follows the symlinks in as much of path as exists, as the kernel's check does.
func resolve(path string) string {
	path = filepath.Clean(path)
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	parent := filepath.Dir(path)
	if parent == path {
		return path
	}
	return filepath.Join(resolve(parent), filepath.Base(path))
}

// expand makes a path from a setting absolute.
// It returns "" if the path is empty, or starts from a home or base that is unknown.
func expand(path, home, base string) string {
	switch {
	case path == "" || filepath.IsAbs(path):
		return path
	case within(path, "~"):
		return under(home, path[1:])
	default:
		return under(base, path)
	}
}

// under is filepath.Join, but returns "" for an empty folder, where Join would give a relative path.
func under(folder string, names ...string) string {
	if folder == "" {
		return ""
	}
	return filepath.Join(folder, filepath.Join(names...))
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
