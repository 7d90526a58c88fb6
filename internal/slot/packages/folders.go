package packages

import (
	"path"
	"slices"
	"strings"
)

// IsFolder reports whether dir, a path from root, holds installed packages.
func IsFolder(root, dir string) bool {
	dir = path.Clean(dir)
	if isEnvironment(join(root, dir)) {
		return true
	}
	return slices.ContainsFunc(ecosystems(), func(e *ecosystem) bool {
		_, ok := e.owner(root, dir)
		return ok
	})
}

// findFolders picks the package folders from a list of ignored paths.
func findFolders(root string, ignored []string) []string {
	var folders []string
	for _, entry := range ignored {
		candidates := []string{path.Clean(entry)}
		switch path.Base(entry) {
		case "pyvenv.cfg", "conda-meta", "composer", ".package-lock.json", ".yarn-integrity", ".modules.yaml":
			// Git lists the entries of a folder that ignores its own contents.
			candidates = []string{path.Dir(path.Clean(entry))}
		case "vendor":
			candidates = append(candidates, path.Join(entry, "bundle"))
		case "node_modules", ".venv", "venv": // a link to a folder has no slash
		default:
			if !strings.HasSuffix(entry, "/") {
				continue
			}
		}
		for _, dir := range candidates {
			if dir != "." && IsFolder(root, dir) {
				folders = append(folders, dir)
			}
		}
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}

// isEnvironment reports whether a folder is a virtual environment or one of conda's.
func isEnvironment(folder string) bool {
	return exists(folder, "pyvenv.cfg") || exists(folder, "conda-meta")
}
