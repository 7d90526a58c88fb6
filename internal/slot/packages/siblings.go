package packages

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// maxSiblings is the most entries that the checkout's parent may hold for all of them to be linked.
const maxSiblings = 256

// linkSiblings makes paths such as ../lib lead from the slot to where they lead from the checkout.
// It replaces no file, and removes only links of its own.
func (i *Installer) linkSiblings() error {
	c := i.checkout
	parent := filepath.Dir(c.root)
	beside := filepath.Dir(i.root)
	named := c.namedNeighbours()
	siblings := slices.DeleteFunc(slices.Concat(c.allSiblings(), named), func(file string) bool {
		// hench's own files beside the slot are never links, or it would write to the user's.
		name := filepath.Base(file)
		reserved := name == filepath.Base(i.root) || name == "go.work" || name == "go.work.sum" ||
			strings.HasPrefix(name, filepath.Base(i.stateFile))
		return filepath.Dir(file) != parent || reserved || !c.linkable(file)
	})

	entries, _ := os.ReadDir(beside) // a new slot has none
	for _, entry := range entries {
		link := filepath.Join(beside, entry.Name())
		target, err := os.Readlink(link)
		if err == nil && filepath.Base(target) == entry.Name() && !slices.Contains(siblings, target) {
			if err := os.Remove(link); err != nil {
				return err
			}
		}
	}
	if err := linkAll(beside, siblings); err != nil {
		return err
	}

	// The next folder up holds all the slots, by their numbers.
	higher := slices.DeleteFunc(named, func(file string) bool {
		_, notNumber := strconv.Atoi(filepath.Base(file))
		return filepath.Dir(file) != filepath.Dir(parent) || notNumber == nil || !c.linkable(file)
	})
	return linkAll(filepath.Dir(beside), higher)
}

func linkAll(dir string, targets []string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	for _, target := range targets {
		err := os.Symlink(target, filepath.Join(dir, filepath.Base(target)))
		// Windows lets few users make links, and most projects need none.
		if err != nil && !errors.Is(err, fs.ErrExist) && filepath.Separator == '/' {
			return err
		}
	}
	return nil
}

// linkable reports whether a neighbour exists and leads to neither the checkout nor a repo above it.
func (c *Checkout) linkable(file string) bool {
	resolved := resolve(file)
	return exists(file) && filepath.Base(file) != ".git" && !within(resolved, c.root) && !within(c.root, resolved)
}

// allSiblings lists the entries of the checkout's parent, unless that is a folder of everything:
// the home folder, the temporary one, the root, or one that is very full.
func (c *Checkout) allSiblings() []string {
	parent := filepath.Dir(c.root)
	general := []string{resolve(c.vars["HOME"]), resolve(os.TempDir()), resolve("/tmp"), filepath.Dir(parent)}
	if slices.Contains(general, parent) {
		return nil
	}
	dir, err := os.Open(parent)
	if err != nil {
		return nil
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(maxSiblings + 1)
	if len(names) > maxSiblings {
		return nil
	}
	return joinAll(parent, names)
}

// namedNeighbours lists the entries of the two folders above the checkout that its manifests lead into.
func (c *Checkout) namedNeighbours() []string {
	dirs := slices.Concat(upward(c.project), glob(c.root, "*", "crates/*", "packages/*", "apps/*"))
	for _, t := range c.targets {
		if t, ok := t.(*tree); ok {
			dirs = append(dirs, t.dir)
		}
	}
	slices.Sort(dirs)
	manifests := []string{
		"go.mod", "go.work", "package.json", "pnpm-workspace.yaml", "tsconfig.json", "Cargo.toml", "pyproject.toml", "requirements.txt",
		"composer.json", "Gemfile", "mix.exs", "pubspec.yaml", "Package.swift", "settings.gradle", "settings.gradle.kts", "pom.xml",
		"CMakeLists.txt", "Makefile", ".env",
	}
	upwardPath := regexp.MustCompile(`(?:\.\./)+[\pL\pN_.@+-]+`)
	parent := filepath.Dir(c.root)

	var neighbours []string
	for _, dir := range slices.Compact(dirs) {
		if !isDir(c.root, dir) {
			continue
		}
		for _, manifest := range manifests {
			for _, mention := range upwardPath.FindAll(read(c.root, dir, manifest), -1) {
				file := join(c.root, dir, string(mention))
				if above := filepath.Dir(file); above == parent || above == filepath.Dir(parent) {
					neighbours = append(neighbours, file)
				}
			}
		}
	}
	return neighbours
}
