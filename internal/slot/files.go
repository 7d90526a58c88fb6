package slot

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"

	"hench/internal/git"
)

// repoFiles is the files of one repository in a slot: the project's, or a submodule's.
type repoFiles struct {
	prefix string    // the repository's folder from the slot's root: empty, or ending in a slash
	user   *git.Repo // the user's checkout of the repository
	view   *git.Repo // hench's view of the files
	index  string    // the index file of that view
	agent  agentRepo

	at       Position
	tree     git.Hash    // what the index holds
	scan     *git.Status // nil if something may have run since the last one
	ignored  pathSet     // the ignored paths from the slot's root, as they were before anything ran
	packages pathSet     // the tracked folders of packages in which the latest scan found new files
	marks    marks       // the stamps of the agent's repo, as hench left it
	// changed lists the tracked paths that have changed since the slot's ignored files and packages were last readied.
	changed []git.Change
	// newFolders lists the untracked folders that the latest snapshot found, its submodules' too.
	newFolders []string
	submodules map[string]*repoFiles
	// absent maps the submodules that the user has not checked out to their commits.
	absent map[string]git.Hash
}

// loadTree reads the tree that an earlier run has left in the index.
func (f *repoFiles) loadTree(ctx context.Context) (err error) {
	_ = os.Remove(f.index + ".lock") // only the slot's holder uses this index, so a lock is a dead hench's
	f.tree, err = f.view.WriteTree(ctx)
	return err
}

func (f *repoFiles) currentScan(ctx context.Context) (*git.Status, error) {
	if f.scan == nil {
		scan, err := f.view.Scan(ctx)
		if err != nil {
			return nil, fmt.Errorf("scan %s: %w", f.view.Root, err)
		}
		if f.packages, err = trackedPackages(ctx, f.view, f.prefix, untrackedIn(scan)); err != nil {
			return nil, err
		}
		f.scan = &scan
	}
	return f.scan, nil
}

// all lists the files of the repository and of its submodules, at any depth.
func (f *repoFiles) all() []*repoFiles {
	all := []*repoFiles{f}
	for _, path := range slices.Sorted(maps.Keys(f.submodules)) {
		all = append(all, f.submodules[path].all()...)
	}
	return all
}

// takeChanged empties the lists of changed paths, and returns them from the slot's root.
func (f *repoFiles) takeChanged() (changed []git.Change) {
	for _, files := range f.all() {
		for _, change := range files.changed {
			change.Path = files.prefix + change.Path
			changed = append(changed, change)
		}
		files.changed = nil
	}
	return changed
}

func (f *repoFiles) forgetScan() {
	for _, files := range f.all() {
		files.scan = nil
	}
}

// noteIgnored remembers what git ignores, which stays out of the next snapshot whatever becomes of the rules.
func (f *repoFiles) noteIgnored() {
	for _, files := range f.all() {
		files.ignored = pathSet{}
		for _, name := range files.scan.Ignored {
			if exists(filepath.Join(files.view.Root, name)) {
				files.ignored[files.prefix+name] = true
			}
		}
	}
}

// changes is a scan, sorted by what becomes of each path. Paths are from the root of the scan's repository.
type changes struct {
	work     []git.Change // the changes that a snapshot takes
	dropped  []git.Change // changes to the backlog, the settings and an agent's tracked logs
	excluded []excluded   // from the slot's root
}

// sortChanges sorts the entries of the latest scan into work, dropped changes and excluded files.
func (f *repoFiles) sortChanges(s *Slot) changes {
	var sorted changes
	filter := newFilter(s.Root(), s.rules, f.ignored, f.packages)
	for _, entry := range f.scan.Entries {
		name := f.prefix + entry.Path
		change := git.Change{Path: entry.Path, Added: entry.Untracked, Deleted: entry.Missing}
		movedSubmodule := entry.Submodule && !entry.Missing
		switch {
		case !entry.Unstaged || movedSubmodule || s.rules.leavesAlone(name):
		case !s.rules.isWork(name):
			if !entry.Untracked || !s.rules.lent {
				sorted.dropped = append(sorted.dropped, change)
			}
		case !entry.Untracked && !entry.Missing && isAgentLog(name):
			sorted.dropped = append(sorted.dropped, change)
		case !entry.Untracked:
			sorted.work = append(sorted.work, change)
		default:
			verdict := filter.judge(name)
			if verdict.why == included {
				sorted.work = append(sorted.work, change)
			} else if n := len(sorted.excluded); n == 0 || sorted.excluded[n-1] != verdict { // a folder's files come together
				sorted.excluded = append(sorted.excluded, verdict)
			}
		}
	}
	return sorted
}

// stage takes changes from the latest scan into the index, and so into f.tree.
func (f *repoFiles) stage(ctx context.Context, changes []git.Change) (err error) {
	if len(changes) == 0 {
		return nil
	}
	paths := newPathSet(git.Paths(changes))
	// Staging a file or a link where a folder was also removes the folder's paths.
	// Git refuses to look for those paths beyond a link, so they are not passed to it.
	replaced := func(name string) bool {
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			if paths[dir] {
				return true
			}
		}
		return false
	}
	if err := f.view.UpdateIndex(ctx, slices.DeleteFunc(git.Paths(changes), replaced)); err != nil {
		return err
	}
	f.scan.Entries = slices.DeleteFunc(f.scan.Entries, func(entry git.Entry) bool { return paths[entry.Path] })
	f.changed = append(f.changed, changes...)
	f.tree, err = f.view.WriteTree(ctx)
	return err
}

// checkOut puts the tracked files and the agent's repo at a position, in each submodule too.
func (f *repoFiles) checkOut(ctx context.Context, s *Slot, at Position) error {
	if err := f.moveFiles(ctx, s, at.Tree); err != nil {
		return err
	}
	f.at = at
	if err := f.agent.show(ctx, f); err != nil {
		return fmt.Errorf("set up the agent's repository: %w", err)
	}
	f.marks = marksOf(f.agent.repo())
	return f.checkOutSubmodules(ctx, s)
}

// moveFiles makes the files those of a tree. It touches only the paths that differ, so that builds stay incremental.
func (f *repoFiles) moveFiles(ctx context.Context, s *Slot, tree git.Hash) error {
	stillDiffer, err := f.clearLeftovers(ctx, s)
	if err != nil || tree == f.tree && !stillDiffer {
		return err
	}
	var between []git.Change
	var beside errgroup.Group
	beside.Go(func() (err error) {
		between, err = f.user.Changes(ctx, f.tree, tree)
		return err
	})
	if stillDiffer || f.view.CheckOutTree(ctx, tree) != nil {
		err = f.forceFiles(ctx, s, tree)
	}
	if err := errors.Join(err, beside.Wait()); err != nil {
		return err
	}
	f.tree = tree
	f.changed = append(f.changed, between...)
	if slices.ContainsFunc(between, func(change git.Change) bool { return path.Base(change.Path) == ".gitignore" }) {
		// The ignore rules have changed. A file that is no longer ignored must not pass for the next agent's work.
		f.noteIgnored()
		f.scan = nil
		_, err = f.currentScan(ctx)
	}
	return err
}

func (f *repoFiles) forceFiles(ctx context.Context, s *Slot, tree git.Hash) error {
	if s.rules.lent { // the user may have edited a file since the last scan
		f.scan = nil
		if _, err := f.clearLeftovers(ctx, s); err != nil {
			return err
		}
	}
	if err := f.view.ForceTree(ctx, tree); err != nil {
		return err
	}
	f.scan.Entries = slices.DeleteFunc(f.scan.Entries, func(entry git.Entry) bool { return !entry.Untracked })
	return nil
}

// clearLeftovers removes the files that are new since the last snapshot, or in a lent checkout shelves the changes.
// It reports whether tracked files still differ from the index.
func (f *repoFiles) clearLeftovers(ctx context.Context, s *Slot) (stillDiffer bool, err error) {
	if _, err := f.currentScan(ctx); err != nil {
		return false, err
	}
	sorted := f.sortChanges(s)
	if s.rules.lent {
		return len(sorted.dropped) > 0, f.shelveLeftovers(ctx, s, sorted.work)
	}
	for _, change := range slices.Concat(sorted.work, sorted.dropped) {
		if !change.Added {
			stillDiffer = true
			f.changed = append(f.changed, git.Change{Path: change.Path})
		} else if err := removeWithEmptyFolders(f.view.Root, change.Path); err != nil {
			return false, err
		}
	}
	return stillDiffer, nil
}

// shelveLeftovers shelves what a gate or a hook has changed in a lent checkout,
// since hench cannot tell that from the user's edits.
func (f *repoFiles) shelveLeftovers(ctx context.Context, s *Slot, leftovers []git.Change) error {
	before := f.tree
	if err := f.stage(ctx, leftovers); err != nil || f.tree == before {
		return err
	}
	base := f.at.Head
	if before != f.at.HeadTree {
		var err error
		if base, err = f.user.CommitTree(ctx, git.NewCommit{Tree: before, Parent: base, Message: "The work under test", ByHench: true}); err != nil {
			return err
		}
	}
	return f.shelve(ctx, s, Work{Base: base, Tree: f.tree}, Label{Title: "Files that changed during a gate, a hook or a review", Reason: "leftovers"})
}

// shelve puts work on the shelf of the repository that it belongs to.
func (f *repoFiles) shelve(ctx context.Context, s *Slot, work Work, label Label) error {
	if err := f.redact(ctx, s, &work); err != nil {
		return err
	}
	shelf, err := Shelve(ctx, f.user, work, label)
	if err != nil {
		return err
	}
	if f.prefix != "" {
		shelf.Submodule = path.Clean(f.prefix)
	}
	s.shelved = append(s.shelved, shelf)
	return nil
}

func removeWithEmptyFolders(root, name string) error {
	if err := os.RemoveAll(filepath.Join(root, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for dir := path.Dir(path.Clean(name)); dir != "." && os.Remove(filepath.Join(root, dir)) == nil; {
		dir = path.Dir(dir)
	}
	return nil
}

// openFolders gives the user full rights on every folder below root, since a test or an agent may have removed them.
// It reports whether it changed any.
func openFolders(root string) (opened bool) {
	_ = filepath.WalkDir(root, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return nil //nolint:nilerr // the step that needs the folder reports it
		}
		if info, err := entry.Info(); err == nil && info.Mode().Perm()&0o700 != 0o700 && os.Chmod(name, info.Mode().Perm()|0o700) == nil {
			opened = true
		}
		return nil
	})
	return opened
}

// untracked lists, from the slot's root, all that the latest scans found and that no snapshot would take.
func (s *Slot) untracked() (paths []string) {
	for _, files := range s.files.all() {
		for _, name := range files.scan.Ignored {
			paths = append(paths, files.prefix+name)
		}
		for _, left := range files.sortChanges(s).excluded {
			if left.why != isFromSetUp {
				paths = append(paths, left.path)
			}
		}
	}
	return paths
}

// scanAll brings the scans of the repository and its submodules up to date.
func (f *repoFiles) scanAll(ctx context.Context) error {
	for _, files := range f.all() {
		if _, err := files.currentScan(ctx); err != nil {
			return err
		}
	}
	return nil
}
