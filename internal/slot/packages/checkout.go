// Package packages gives a slot the packages and surroundings that the user's checkout has,
// so that what passes in the checkout passes in the slot, on the slot's own code.
//
// [Survey] looks at the checkout once a run. An [Installer] then keeps one slot in step with its manifests.
// Paths from a root are spelled with slashes, and the root itself is ".".
package packages

import (
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"
)

// Options describes the user's checkout.
type Options struct {
	Checkout string   // the root
	Project  string   // the project's folder from the root: "" or ending in a slash
	Tested   []string // the folders in which the gate runs, from the root
	Ignored  []string // ignored paths and untracked package folders; folders end in a slash
	Setup    *string  // hench.worktree.setup, which replaces the default installs; "" runs none
	Store    string   // a folder that the slots share and no agent can write, for the packages that agents install
}

// Checkout is what the user had installed when the run began. It is safe for concurrent use.
type Checkout struct {
	root      string
	spellings []string // the root as given, and with symlinks followed
	project   string
	setup     *string
	store     string
	ignored   map[string]bool // without the slash of a folder
	vars      variables

	cargoSharesOutput bool // Cargo's settings name one build folder for the checkout and its slots

	environments []*environment
	targets      []target // the environments, then the trees

	// digests holds each target's manifests as they were at the start,
	// since a landing changes the checkout's manifests and leaves its packages behind.
	digests map[string]string

	mu           sync.Mutex
	newLockfiles map[string]bool // the lockfiles that a slot has and the checkout lacked
}

// Survey finds the checkout's packages and Python environments. It starts no process.
// Call it before any work lands.
func Survey(opts Options) (*Checkout, error) {
	resolved, err := filepath.EvalSymlinks(opts.Checkout)
	if err != nil {
		return nil, fmt.Errorf("survey the packages of %q: %w", opts.Checkout, err)
	}
	c := &Checkout{
		root:         resolved,
		spellings:    slices.Compact([]string{filepath.Clean(opts.Checkout), resolved}),
		project:      path.Clean(opts.Project),
		setup:        opts.Setup,
		store:        opts.Store,
		ignored:      map[string]bool{},
		vars:         parseVariables(os.Environ()),
		digests:      map[string]string{},
		newLockfiles: map[string]bool{},
	}
	for _, entry := range opts.Ignored {
		c.ignored[path.Clean(entry)] = true
	}

	c.cargoSharesOutput = c.configSharesCargoOutput()

	folders := findFolders(c.root, opts.Ignored)
	c.environments = c.findEnvironments(folders)
	for _, env := range c.environments {
		c.targets = append(c.targets, env)
	}
	for _, t := range c.findTrees(folders, opts.Tested) {
		c.targets = append(c.targets, t)
	}
	for _, t := range c.targets {
		c.digests[t.key()] = t.digest(c.root)
	}
	return c, nil
}

// Visible lists the absolute paths in the checkout that a gate must still read or execute:
// the Python environments that slots borrow from.
func (c *Checkout) Visible() []string {
	var paths []string
	for _, env := range c.environments {
		for _, folder := range slices.Concat([]string{env.prefix, env.basePrefix()}, env.sites) {
			folder = resolve(folder)
			rel, inside := relative(c.root, folder)
			if inside && rel != "." && !slices.ContainsFunc(paths, func(p string) bool { return within(p, folder) }) {
				paths = append(paths, folder)
			}
		}
	}
	return paths
}

// relative returns an absolute path as a path from the checkout's root, under either spelling.
func (c *Checkout) relative(file string) (rel string, inside bool) {
	for _, root := range c.spellings {
		if rel, inside := relative(root, file); inside {
			return rel, true
		}
	}
	return "", false
}

// noteLockfiles remembers the lockfiles that work has added, and returns all that any slot has met.
func (c *Checkout) noteLockfiles(added []string) []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, file := range added {
		c.newLockfiles[file] = true
	}
	return slices.Sorted(maps.Keys(c.newLockfiles))
}
