package resident

import (
	"os"
	"path/filepath"
)

// Folder returns, for agent.Traits.State, the folder that a variable names, or else the one at usual
// in the user's home. The variable may be empty, and so is the list if there is no home.
func Folder(variable, usual string) []string {
	path := os.Getenv(variable)
	if !filepath.IsAbs(path) {
		home, err := os.UserHomeDir()
		if err != nil {
			return nil
		}
		path = filepath.Join(home, usual)
	}
	return []string{filepath.Clean(path) + string(filepath.Separator)}
}

// XDGFolders returns the data, state, cache and config folders of a program, for agent.Traits.State.
func XDGFolders(program string) (paths []string) {
	for _, base := range [][2]string{{"DATA", ".local/share"}, {"STATE", ".local/state"}, {"CACHE", ".cache"}, {"CONFIG", ".config"}} {
		for _, path := range Folder("XDG_"+base[0]+"_HOME", base[1]) {
			paths = append(paths, path+program+string(filepath.Separator))
		}
	}
	return paths
}
