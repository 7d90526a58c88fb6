package packages

import (
	"context"
	"errors"
	"path"
	"slices"
	"sync"
)

// tree is the packages that one run of a manager installs: those of a project, or of a whole workspace.
type tree struct {
	*ecosystem
	dir       string        // the manifest's folder, from the root
	installed []string      // the user's package folders, from the root
	userStamp func() string // a stamp of the folders in installed
}

func (c *Checkout) newTree(e *ecosystem, dir string) *tree {
	t := &tree{ecosystem: e, dir: dir}
	t.userStamp = sync.OnceValue(func() string { return stamp(joinAll(c.root, t.installed), quickStamp) })
	return t
}

// findTrees returns a tree for each of the user's package folders, and for the lockfiles of the project and of its tested parts.
func (c *Checkout) findTrees(folders, tested []string) []*tree {
	var trees []*tree
	add := func(e *ecosystem, dir string) *tree {
		at := slices.IndexFunc(trees, func(t *tree) bool { return t.name == e.name && t.dir == dir })
		if at >= 0 {
			return trees[at]
		}
		trees = append(trees, c.newTree(e, dir))
		return trees[len(trees)-1]
	}

	for _, e := range ecosystems() {
		workspaces := map[string][]string{}
		for _, folder := range folders {
			if dir, ok := e.owner(c.root, folder); ok && !isEnvironment(join(c.root, folder)) {
				t := add(e, c.workspaceOf(e, dir, workspaces))
				t.installed = append(t.installed, folder)
			}
		}
		for _, part := range append([]string{c.project}, tested...) {
			for _, dir := range upward(part) {
				if m, locked := e.lockedManager(join(c.root, dir)); locked {
					// The gate may have another way to a part's packages than a manager that is not installed.
					if !c.coveredOtherwise(e, dir) && (part == c.project || m.available()) {
						add(e, dir)
					}
					break
				}
			}
		}
	}
	for entry := range c.ignored {
		if path.Base(entry) == ".pnp.cjs" { // Yarn has installed there, with no node_modules
			add(javascript(), path.Dir(entry))
		}
	}
	return trees
}

// workspaceOf returns the root of the workspace that dir is a member of, or else dir.
// It caches each workspace's members in known.
func (c *Checkout) workspaceOf(e *ecosystem, dir string, known map[string][]string) string {
	if _, locked := e.lockedManager(join(c.root, dir)); locked || e.folder != nodeModules {
		return dir
	}
	for _, above := range upward(dir)[1:] {
		if known[above] == nil {
			known[above] = members(join(c.root, above))
		}
		if slices.ContainsFunc(known[above], func(member string) bool { return path.Join(above, member) == dir }) {
			return above
		}
	}
	return dir
}

// coveredOtherwise reports whether the lockfile in dir needs no tree:
// its packages are committed, or go into an environment.
func (c *Checkout) coveredOtherwise(e *ecosystem, dir string) bool {
	if e.name == python().name {
		return slices.ContainsFunc(c.environments, func(env *environment) bool { return env.takesLockfile && env.dir == dir })
	}
	folder := path.Join(dir, e.folder)
	ignored := slices.ContainsFunc(upward(folder), func(p string) bool { return c.ignored[p] })
	return !ignored && IsFolder(c.root, folder) && len(glob(join(c.root, folder), "*")) > 0
}

func (t *tree) key() string { return t.name + ":" + t.dir }

func (t *tree) source(*Installer) string { return t.userStamp() }

func (t *tree) digest(root string) string {
	dir := join(root, t.dir)
	if t.folder == nodeModules {
		return digestText(digestFiles(dir, t.lockfiles()), nodeDigest(dir))
	}
	return digestFiles(dir, append(t.lockfiles(), t.manifest))
}

func (t *tree) watched(i *Installer) []string {
	if t.builtInPlace {
		return nil
	}
	return joinAll(i.root, t.folders(i.root))
}

// folders lists where the tree's packages may lie in a slot, as paths from its root.
func (t *tree) folders(root string) []string {
	dirs := []string{"."}
	if t.folder == nodeModules {
		dirs = members(join(root, t.dir))
	}
	folders := slices.Clone(t.installed)
	for _, dir := range dirs {
		if folder := path.Join(t.dir, dir, t.folder); IsFolder(root, folder) {
			folders = append(folders, folder)
		}
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}

func (t *tree) remove(j *job) error {
	for _, folder := range t.folders(j.root) {
		if err := removeFolder(j.slot, folder); err != nil {
			return err
		}
	}
	return nil
}

// install copies the user's packages if they are the right ones, and runs the manager otherwise.
func (t *tree) install(ctx context.Context, j *job) error {
	if err := t.remove(j); err != nil {
		return err
	}
	dir := join(j.root, t.dir)
	usersDir := join(j.checkout.root, t.dir)
	m, hasLockfile := t.lockedManager(dir)
	if !hasLockfile {
		m = t.markedManager(usersDir)
	}
	locked := hasLockfile && !j.checkout.ignored[path.Join(t.dir, m.lockfile)]
	command := m.frozen
	if !locked && m.loose != "" {
		command = m.loose
	}

	switch {
	case !isDir(dir), !hasLockfile && len(t.installed) == 0:
		return nil
	case !hasLockfile && !exists(dir, t.manifest), j.asInCheckout && !m.available():
		return t.copy(ctx, j, false)
	}

	// pnpm's shims name the checkout, and it installs as fast as a copy.
	isPnpm := exists(usersDir, nodeModules, ".pnpm") && t.folder == nodeModules
	current := j.asInCheckout && len(t.installed) > 0 && t.satisfied != nil && t.satisfied(dir, usersDir)
	var err error
	switch {
	case isPnpm:
	case current:
		if err = t.copy(ctx, j, locked); !errors.Is(err, errNamesCheckout) {
			return err
		}
		err = t.remove(j)
	case !locked, t.satisfied == nil: // the manager fetches only what the copy lacks
		err = t.copy(ctx, j, false)
	}
	if err != nil {
		return err
	}

	err = j.run(ctx, t.dir, command)
	if err == nil {
		j.scripts = digestScripts(t.scripts(j.root)) // the manager has run them
	}
	if len(t.installed) > 0 && j.canDoWithout(ctx, err) {
		if err = t.remove(j); err == nil {
			err = t.copy(ctx, j, false)
		}
	}
	return err
}

func (t *tree) copy(ctx context.Context, j *job, strict bool) error {
	c := copier{into: j.slot, mapping: j.toSlot(), strict: strict}
	for _, folder := range t.installed {
		// The slot may lack a member, and the user may have removed a folder since the survey.
		owner, present := t.owner(j.checkout.root, folder)
		if !present || !isDir(j.root, owner) {
			continue
		}
		if err := c.folder(ctx, join(j.checkout.root, folder), folder); err != nil {
			return err
		}
	}
	return nil
}

func joinAll(root string, names []string) []string {
	paths := make([]string, len(names))
	for n, name := range names {
		paths[n] = join(root, name)
	}
	return paths
}
