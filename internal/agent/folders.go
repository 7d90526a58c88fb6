package agent

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
)

// Folder returns a folder for Traits.State: the one in an environment variable,
// or else fallback below the home folder, joined with below. It returns "" if there is neither.
func Folder(variable, fallback string, below ...string) string {
	home, _ := os.UserHomeDir()
	if home != "" && fallback != "" {
		fallback = filepath.Join(home, fallback)
	} else {
		fallback = ""
	}
	return folder(cmp.Or(os.Getenv(variable), fallback), below)
}

// CacheFolder returns a folder among the user's caches, for Traits.State.
func CacheFolder(name string) string {
	caches, _ := os.UserCacheDir()
	return folder(caches, []string{name})
}

// State returns the paths sorted, without repeats and empty ones.
func State(paths ...string) []string {
	slices.Sort(paths)
	return slices.DeleteFunc(slices.Compact(paths), func(path string) bool { return path == "" })
}

func folder(base string, below []string) string {
	if !filepath.IsAbs(base) {
		return ""
	}
	return filepath.Join(base, filepath.Join(below...)) + string(filepath.Separator)
}
