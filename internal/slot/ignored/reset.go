package ignored

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"hench/internal/git"
	"hench/internal/secret"
)

// ResetRequest says what a slot is to hold, and how its tracked files have changed.
type ResetRequest struct {
	Ignored   []string
	Generated []git.Hash // commits from Collect or Fold, the later winning
	// Changed is the tracked paths that have changed since the last Reset, by an agent's edits too.
	Changed []git.Change
}

// Reset leaves a slot with the local files, the generated files and the output that can be trusted, and removes
// all else that is ignored. Call it before every agent and every gate, once the tracked files are in place.
// outputDropped says that the set-up must run again, since something that it may have made is gone or stale.
func (f *Files) Reset(ctx context.Context, req ResetRequest) (outputDropped bool, err error) {
	generated, err := f.checkout.readOverlays(ctx, req.Generated)
	if err != nil {
		return false, err
	}
	inv, err := f.scan(req.Ignored)
	if err != nil {
		return false, err
	}
	defer inv.root.Close()
	r := &reset{inventory: inv, repo: f.slot, wanted: f.checkout.wantedWith(generated)}
	stale := inv.stalenessOf(req.Changed)

	if err := r.removeOthers(); err != nil {
		return false, err
	}
	if err := inv.dropBytecode(req.Changed); err != nil {
		return false, err
	}
	if err := r.updateCopies(ctx); err != nil {
		return false, err
	}
	if r.inputChanged {
		stale = staleAll
	}
	removed, lost, err := inv.dropOutput(stale)
	if err != nil {
		return false, err
	}
	// Copies that were inside the output have gone with it.
	gone := slices.DeleteFunc(sortedKeys(f.state.Copies), func(name string) bool { return !removed.covers(name) })
	if err := r.write(ctx, gone); err != nil {
		return false, err
	}
	if err := r.makeFolders(); err != nil {
		return false, err
	}

	f.state.Generated = slices.Clone(req.Generated)
	isBuildOld := f.state.SetupBuilds && len(req.Changed) > 0
	outputDropped = lost || isBuildOld || r.setupUndone || f.stateLost
	return outputDropped, f.save()
}

// wantedWith returns the files that a slot is to have copies of.
func (c *Checkout) wantedWith(generated overlay) map[string]source {
	wanted := make(map[string]source, len(c.files))
	parents := generated.parents()
	for name, stamp := range c.files {
		if _, isReplaced := generated[name]; !isReplaced && !parents[name] && !generated.hasFileAbove(name) {
			wanted[name] = source{Stamp: stamp}
		}
	}
	for name, file := range generated {
		if !file.isDeleted() && !c.skip.covers(name) && !isNote(name) {
			wanted[name] = source{Blob: file.Blob, Executable: file.Executable}
		}
	}
	return wanted
}

// reset is one call of Reset.
type reset struct {
	*inventory
	repo   *git.Repo // the slot
	wanted map[string]source

	// inputChanged says that the output was built from other versions of the copies.
	// No build tool would notice, since copies have old times.
	inputChanged bool
	// setupUndone says that code which a gate or a set-up had generated again has been put back.
	setupUndone bool
}

// removeOthers removes what is neither a copy nor output. A folder stays while it holds either, or packages.
func (r *reset) removeOthers() error {
	for _, e := range slices.Backward(r.others) {
		if e.info.IsDir() && e.class == classLocal {
			_ = r.root.Remove(e.path)
		} else if err := removeAll(r.root, e.path); err != nil {
			return fmt.Errorf("remove %q: %w", e.path, err)
		}
	}
	if len(r.others) > 0 {
		clear(r.folders)
	}
	return nil
}

// updateCopies brings the copies in line with what is wanted.
func (r *reset) updateCopies(ctx context.Context) error {
	before := maps.Clone(r.state.Copies)
	found := map[string]digest{} // what was on disk, for each copy that is written or removed
	var outdated, added []string
	for _, name := range sortedKeys(before) {
		last := before[name]
		source, isWanted := r.wanted[name]
		isIntact := r.current(name) == last.Content && stampOf(r.copies[name]).Mode == last.Stamp.Mode
		switch {
		case r.isTracked(name):
			delete(r.state.Copies, name)
		case isWanted && isIntact && source == last.Source:
			last.Stamp = stampOf(r.copies[name])
			r.state.Copies[name] = last
		case isWanted && r.copies[name] != nil:
			found[name] = r.current(name)
			outdated = append(outdated, name)
		default:
			found[name] = r.current(name)
			if err := r.remove(name); err != nil {
				return err
			}
		}
	}
	for _, name := range sortedKeys(r.wanted) {
		if _, isCopy := r.state.Copies[name]; !isCopy && r.hasRoomFor(name) && !r.isTracked(name) {
			added = append(added, name)
		}
	}
	if err := r.write(ctx, outdated); err != nil {
		return err
	}
	if err := r.addIgnored(ctx, added); err != nil {
		return err
	}

	for _, name := range append(sortedKeys(found), added...) {
		r.noteChange(name, before[name], found[name])
	}
	return nil
}

// noteChange records what it means for the output that a copy has been written or removed.
func (r *reset) noteChange(name string, last copied, found digest) {
	if isToolSettings(name) {
		return // agents write these as they work, and no build reads them
	}
	now := r.state.Copies[name].Content
	isNewVersion := now != last.Content
	byAgent := found != last.Current
	// A gate that writes to a copy of a database does so every time, and must not cost a whole build each time.
	byGate := last.Current != last.Content && isCode(name)

	r.inputChanged = r.inputChanged || isNewVersion || byGate || byAgent && found != now
	r.setupUndone = r.setupUndone || byGate
}

// isTracked reports whether the slot has something at a path that git does not list as ignored.
func (r *reset) isTracked(name string) bool {
	return !r.listed.covers(name) && (r.copies[name] != nil || r.exists(name))
}

// hasRoomFor reports whether a path leads through no link, and needs no node_modules that the slot lacks.
func (r *reset) hasRoomFor(name string) bool {
	for client := range r.checkout.prisma {
		if strings.HasPrefix(name+"/", client+"/") && !r.isFolder(path.Dir(client)) {
			return false
		}
	}
	return !r.isBeyondLink(name)
}

// addIgnored copies those of some new files that the slot's rules ignore. A snapshot would take any other
// for the agent's work, as where the user has not committed a rule. Secrets stay out of snapshots anyway.
func (r *reset) addIgnored(ctx context.Context, names []string) error {
	// A folder may bring its own rules, as .husky/_ does.
	rules := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return path.Base(name) != ".gitignore" })
	if err := r.write(ctx, rules); err != nil {
		return err
	}
	ignored, err := r.repo.CheckIgnore(ctx, names)
	if err != nil {
		return fmt.Errorf("check which files the slot ignores: %w", err)
	}
	var rest []string
	for _, name := range names {
		_, isWritten := r.state.Copies[name]
		switch mayStay := ignored[name] || secret.InName(name); {
		case mayStay && !isWritten:
			rest = append(rest, name)
		case !mayStay && isWritten:
			if err := r.remove(name); err != nil {
				return err
			}
		}
	}
	return r.write(ctx, rest)
}

// remove forgets a copy, and removes it unless something else has taken its place.
func (r *reset) remove(name string) error {
	delete(r.state.Copies, name)
	if info, err := r.root.Lstat(name); err != nil || info.IsDir() || r.isBeyondLink(name) {
		return nil
	}
	if err := removeAll(r.root, name); err != nil {
		return fmt.Errorf("remove %q: %w", name, err)
	}
	return nil
}

// write makes fresh copies of some wanted files.
func (r *reset) write(ctx context.Context, names []string) error {
	var blobs []git.Hash
	for _, name := range names {
		if blob := r.wanted[name].Blob; blob != "" {
			blobs = append(blobs, blob)
		}
	}
	contents, err := r.repo.ReadBlobs(ctx, blobs)
	if err != nil {
		return fmt.Errorf("read generated files: %w", err)
	}
	for _, name := range names {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := r.writeCopy(name, contents); err != nil {
			return fmt.Errorf("copy %q into the slot: %w", name, err)
		}
	}
	return nil
}

func (r *reset) writeCopy(name string, contents map[git.Hash]string) (err error) {
	source := r.wanted[name]
	exists := true
	if source.Blob != "" {
		err = writeFile(r.root, name, strings.NewReader(contents[source.Blob]), permOf(source.Executable))
	} else {
		exists, err = r.copyFromCheckout(name)
	}
	if err != nil {
		return err
	}
	if !exists {
		return r.remove(name)
	}

	content := digestOf(r.root, name)
	if source.Stamp.Mode.IsRegular() {
		if err := r.root.Chtimes(name, ancientTime(content), ancientTime(content)); err != nil {
			return err
		}
	}
	info, err := r.root.Lstat(name)
	if err != nil {
		return err
	}
	r.state.Copies[name] = copied{Source: source, Content: content, Stamp: stampOf(info), Current: content}
	return nil
}

// copyFromCheckout reports false for a file that has vanished from the checkout, or cannot be read.
func (r *reset) copyFromCheckout(name string) (exists bool, err error) {
	c := r.checkout
	if !c.files[name].Mode.IsRegular() {
		target, ok := c.slotTarget(name)
		if !ok {
			return false, nil
		}
		return true, writeLink(r.root, name, target)
	}
	from := filepath.Join(c.repo.Root, name)
	info, err := os.Lstat(from)
	if err != nil || !info.Mode().IsRegular() {
		return false, nil
	}
	file, err := os.Open(from)
	if err != nil {
		return false, nil
	}
	defer file.Close()
	return true, writeFile(r.root, name, file, info.Mode().Perm())
}

// makeFolders gives the slot the local folders of the checkout, since a test may need an empty one.
func (r *reset) makeFolders() error {
	wanted := r.checkout.folders
	for _, name := range slices.Backward(sortedKeys(r.state.Folders)) {
		if _, isWanted := wanted[name]; !isWanted {
			delete(r.state.Folders, name)
			if r.isFolder(name) {
				_ = r.root.Remove(name) // it stays if it holds something else
			}
		}
	}
	clear(r.folders) // folders have come and gone since the scan
	for _, name := range sortedKeys(wanted) {
		delete(r.state.Folders, name)
		if err := r.makeFolder(name, wanted[name]|0o700); err != nil {
			return fmt.Errorf("make %q in the slot: %w", name, err)
		}
	}
	return nil
}

func (r *reset) makeFolder(name string, perm fs.FileMode) error {
	info, err := r.root.Lstat(name)
	exists := err == nil
	if exists && !info.IsDir() || !r.hasRoomFor(name) {
		return nil
	}
	r.state.Folders[name] = true
	r.folders[name] = true
	if exists && info.Mode().Perm() == perm {
		return nil
	}
	if err := r.root.MkdirAll(name, 0o777); err != nil {
		return err
	}
	return r.root.Chmod(name, perm)
}
