package packages

import (
	"context"
	"fmt"
	"os"
	"path"
	"slices"

	"hench/internal/shell"
)

// Run runs a shell command in a slot, in the absolute folder dir and with [Installer.Env].
type Run func(ctx context.Context, dir, command string) error

// Installer keeps the packages of one slot in step with its manifests.
// Env and Rewrite may be called at any time, and the other methods by one goroutine at a time.
type Installer struct {
	checkout  *Checkout
	root      string
	private   string // holds what has no place in the slot: see [PrivateDir]
	stateFile string
	state     state
	notes     Notes // as given to the last Install
	stampSize int   // how many entries the next check looks at
	lent      bool  // the slot is the checkout itself, which is left as it is
}

// target is a set of packages that is installed as a whole.
type target interface {
	key() string
	digest(root string) string     // a hash of the target's manifests, in a slot or in the checkout
	source(i *Installer) string    // a stamp of the packages that it starts from
	watched(i *Installer) []string // the absolute folders in which only an install writes
	install(ctx context.Context, j *job) error
}

// Open returns the installer of the slot at slotRoot, and links the checkout's siblings beside the slot.
// The slot's files need not be there yet. Agents must not be able to write stateFile.
func (c *Checkout) Open(slotRoot, stateFile string) (*Installer, error) {
	i := &Installer{checkout: c, root: slotRoot, private: PrivateDir(stateFile), stateFile: stateFile, stampSize: fullStamp}
	if resolve(slotRoot) == c.root {
		i.lent = true
		return i, nil
	}
	if err := os.MkdirAll(i.private, 0o700); err != nil {
		return nil, fmt.Errorf("make the folder for the slot's environments: %w", err)
	}
	i.state = loadState(stateFile)
	c.noteLockfiles(i.state.NewLockfiles)
	if err := i.linkSiblings(); err != nil {
		return nil, fmt.Errorf("link the checkout's siblings: %w", err)
	}
	if err := i.writeGoWork(); err != nil {
		return nil, fmt.Errorf("give the slot a go.work: %w", err)
	}
	return i, nil
}

// PrivateDir is the folder, beside an installer's state file, for what has no place in the slot. The slot's processes must be able to write there.
func PrivateDir(stateFile string) string { return stateFile + ".d" }

// Invalidate makes the user's set-up command run again.
func (i *Installer) Invalidate() {
	if i.state.Setup != "" {
		i.state.Setup = ""
		_ = i.state.save(i.stateFile) // the next Install saves again, and reports a failure
	}
}

// Recheck makes the next Install look for edits in every file of the packages, as the first of a run does.
// Other calls look only at the upper levels. Call it after an agent has worked in the slot.
func (i *Installer) Recheck() { i.stampSize = fullStamp }

// Install brings the slot's packages in line with its manifests and with the notes from [Installer.Added],
// and undoes other changes to them.
// The argument changed lists the tracked paths that differ from what the slot last held.
// It reports whether it installed anything.
func (i *Installer) Install(ctx context.Context, changed []string, notes Notes, run Run) (ran bool, err error) {
	if i.lent {
		return false, nil
	}
	i.notes = notes
	targets := slices.Concat(i.checkout.targets, i.newTrees(changed))
	digests := map[string]string{}
	for _, t := range targets {
		digests[t.key()] = t.digest(i.root)
	}

	wanted := targets
	if i.checkout.setup != nil {
		// The user's set-up command replaces every install but that of a Python environment outside the checkout,
		// which would otherwise import the user's code.
		wanted = slices.DeleteFunc(slices.Clone(targets), func(t target) bool {
			env, ok := t.(*environment)
			return !ok || env.inCheckout != ""
		})
	}
	if err := i.removeAllBut(wanted); err != nil {
		return false, err
	}

	var installed []target
	for _, t := range wanted {
		ran, err := i.update(ctx, t, digests[t.key()], len(changed) > 0, run)
		if err != nil {
			return true, fmt.Errorf("install the packages of %s: %w", t.key(), err)
		}
		if ran {
			installed = append(installed, t)
		}
	}
	ranSetup, err := i.setUp(ctx, digests, run)
	if err != nil {
		return true, err
	}
	if ranSetup {
		installed = wanted // the command may have installed into them
	}

	i.stampSize = quickStamp
	if len(installed) == 0 && !ranSetup {
		return false, nil
	}
	// Stamps come last, since one install's scripts may start another.
	for _, t := range installed {
		r := i.state.Targets[t.key()]
		r.Folders = t.watched(i)
		r.Quick = stamp(r.Folders, quickStamp)
		r.Full = stamp(r.Folders, fullStamp)
		if env, ok := t.(*environment); ok {
			r.Distributions, r.Carried = env.inventory(i)
		}
		i.state.Targets[t.key()] = r
	}
	return true, i.state.save(i.stateFile)
}

// update installs a target unless the slot holds it, and runs the scripts that are due.
func (i *Installer) update(ctx context.Context, t target, manifests string, sourcesChanged bool, run Run) (ran bool, err error) {
	if !i.holds(t, manifests) {
		ran = true
		err = i.install(ctx, t, manifests, run)
	}
	if t, ok := t.(*tree); ok && err == nil {
		ranScripts, err := t.runScripts(ctx, i, sourcesChanged, run)
		return ran || ranScripts, err
	}
	return ran, err
}

// holds reports whether the slot has a target as it was installed, from the same manifests and source.
func (i *Installer) holds(t target, manifests string) bool {
	r := i.state.Targets[t.key()]
	if r.Manifests != manifests || r.Source != t.source(i) {
		return false
	}
	if i.stampSize == fullStamp {
		return r.Full == stamp(t.watched(i), fullStamp)
	}
	return r.Quick == stamp(t.watched(i), quickStamp)
}

func (i *Installer) install(ctx context.Context, t target, manifests string, run Run) error {
	// An install that is cut short must not count as done.
	i.state.Targets[t.key()] = record{Folders: t.watched(i)}
	i.state.Setup = ""
	if err := i.state.save(i.stateFile); err != nil {
		return err
	}
	slot, err := os.OpenRoot(i.root)
	if err != nil {
		return err
	}
	defer slot.Close()

	j := &job{Installer: i, slot: slot, runner: run, asInCheckout: manifests == i.checkout.digests[t.key()]}
	if err := t.install(ctx, j); err != nil {
		return err
	}
	i.state.Targets[t.key()] = record{
		Folders: t.watched(i), Manifests: manifests, Source: t.source(i), Provisional: j.provisional, Scripts: j.scripts,
	}
	return nil
}

// removeAllBut removes what was installed for a lockfile that is gone, or for packages that the user has removed.
func (i *Installer) removeAllBut(wanted []target) error {
	for key, r := range i.state.Targets {
		if slices.ContainsFunc(wanted, func(t target) bool { return t.key() == key }) {
			continue
		}
		for _, folder := range r.Folders {
			if err := i.remove(folder); err != nil {
				return err
			}
		}
		delete(i.state.Targets, key)
		if err := i.state.save(i.stateFile); err != nil {
			return err
		}
	}
	return nil
}

// remove removes an absolute folder that lies in the slot or in its private folder.
func (i *Installer) remove(folder string) error {
	for _, base := range []string{i.root, i.private} {
		if rel, inside := relative(base, folder); inside {
			root, err := os.OpenRoot(base)
			if err != nil {
				return fmt.Errorf("remove %q: %w", folder, err)
			}
			defer root.Close()
			return removeFolder(root, rel)
		}
	}
	return nil
}

// setUp runs the user's set-up command, unless it has run for these manifests.
func (i *Installer) setUp(ctx context.Context, digests map[string]string, run Run) (ran bool, err error) {
	if i.checkout.setup == nil || *i.checkout.setup == "" {
		return false, nil
	}
	command := *i.checkout.setup
	parts := []string{command, fmt.Sprint(digests)} // a map prints in the order of its keys
	for _, dir := range upward(i.checkout.project) {
		parts = append(parts, digestFiles(join(i.root, dir), []string{"requirements.txt", "go.sum", "Cargo.lock"}))
	}
	digest := digestText(parts...)
	if i.state.Setup == digest {
		return false, nil
	}
	i.state.Setup = ""
	if err := i.state.save(i.stateFile); err != nil {
		return false, err
	}
	if err := run(ctx, join(i.root, i.checkout.project), command); err != nil {
		return true, fmt.Errorf("run hench.worktree.setup: %w", err)
	}
	i.state.Setup = digest
	return true, nil
}

// newTrees returns a tree for each lockfile in the slot that work has added and that no other target covers.
func (i *Installer) newTrees(changed []string) []target {
	c := i.checkout
	byLockfile := map[string]*ecosystem{}
	for _, e := range ecosystems() {
		for _, name := range e.lockfiles() {
			byLockfile[name] = e
		}
	}
	var added []string
	for _, file := range changed {
		if byLockfile[path.Base(file)] != nil && !isFixture(file) && !exists(c.root, file) {
			added = append(added, file)
		}
	}

	var trees []target
	i.state.NewLockfiles = nil
	for _, file := range c.noteLockfiles(added) {
		e := byLockfile[path.Base(file)]
		if e == nil || !exists(i.root, file) {
			continue
		}
		t := c.newTree(e, path.Dir(file))
		known := c.digests[t.key()] != "" || slices.ContainsFunc(trees, func(other target) bool { return other.key() == t.key() })
		if !known && !c.coveredOtherwise(e, t.dir) {
			trees = append(trees, t)
			i.state.NewLockfiles = append(i.state.NewLockfiles, file)
		}
	}
	return trees
}

// isFixture reports whether a lockfile is a test's data, or part of a package.
func isFixture(file string) bool {
	names := []string{"testdata", "fixtures", "__fixtures__", "vendor", nodeModules}
	return slices.ContainsFunc(upward(file), func(dir string) bool { return slices.Contains(names, path.Base(dir)) })
}

// job is the install of one target.
type job struct {
	*Installer
	slot         *os.Root
	runner       Run
	asInCheckout bool   // the target's manifests are those that the checkout had
	provisional  bool   // see [record.Provisional]
	scripts      string // see [record.Scripts]
}

// run runs a command in dir, a path from the slot's root.
func (j *job) run(ctx context.Context, dir, command string) error {
	if err := j.runner(ctx, join(j.root, dir), command); err != nil {
		return fmt.Errorf("run %s: %w", shell.Quote(command), err)
	}
	return nil
}

// canDoWithout reports whether the user's packages may stand in after an install has failed, as it does offline.
// They may if the slot's manifests are the same as the checkout's.
func (j *job) canDoWithout(ctx context.Context, failure error) bool {
	ok := failure != nil && j.asInCheckout && ctx.Err() == nil
	j.provisional = j.provisional || ok
	return ok
}
