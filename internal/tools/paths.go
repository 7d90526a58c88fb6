package tools

import (
	"fmt"
	"os"
	"path/filepath"

	"hench/internal/guard"
)

// paths confines the file tools to the checkout and applies the guard's rules.
// The guard explains a refusal, and os.Root still confines the tools if a link appears after the guard's check.
type paths struct {
	*guard.Files
	root *os.Root
}

func openPaths(policy guard.Policy) (*paths, error) {
	files, err := policy.Files()
	if err != nil {
		return nil, err
	}
	top := files.Root()
	if policy.AllowOutside {
		top = filepath.VolumeName(top) + string(filepath.Separator)
	}
	root, err := os.OpenRoot(top)
	if err != nil {
		return nil, fmt.Errorf("open the checkout: %w", err)
	}
	return &paths{files, root}, nil
}

// check returns the absolute path, free of links, that name stands for in the project's folder.
func (p *paths) check(name string, how guard.Access) (string, error) {
	file, err := p.Resolve(p.Project(), name, how)
	if err == nil && !within(file, p.root.Name()) {
		return "", guard.Deny("%q leads outside the checkout. Use a path inside %s, or a command (setting: hench.guard.allowOutside).", name, p.Root())
	}
	return file, err
}

// inRoot converts an absolute path to the relative one that the methods of p.root take.
func (p *paths) inRoot(file string) string {
	name, _ := filepath.Rel(p.root.Name(), file) // both are absolute
	return name
}

func within(file, dir string) bool {
	name, err := filepath.Rel(dir, file)
	return err == nil && filepath.IsLocal(name)
}

func exists(file string) bool {
	_, err := os.Lstat(file)
	return err == nil
}

func isFolder(file string) bool {
	info, err := os.Stat(file)
	return err == nil && info.IsDir()
}
