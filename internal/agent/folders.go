package agent

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
)

// Folder names a folder for Traits.State: the one in an environment variable, or else
// fallback, which starts from the home folder. It is empty when there is neither.
func Folder(variable, fallback string, below ...string) string {
	home, _ := os.UserHomeDir()
	if home != "" && fallback != "" {
		fallback = filepath.Join(home, fallback)
	} else {
		fallback = ""
	}
	return folder(cmp.Or(os.Getenv(variable), fallback), below)
}

// CacheFolder names a folder among the user's caches, for Traits.State.
func CacheFolder(name string) string {
	caches, _ := os.UserCacheDir()
	return folder(caches, []string{name})
}

// State returns the paths without repeats and empty ones.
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
