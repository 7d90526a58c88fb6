package ignored

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"

	"hench/internal/git"
)

// NoteOutput learns what a gate or a set-up has written. No agent may have run since the last Reset.
func (f *Files) NoteOutput(ignored []string) error {
	inv, err := f.scan(ignored)
	if err != nil {
		return err
	}
	defer inv.root.Close()

	for name, file := range f.state.Copies {
		file.Current = inv.current(name)
		file.Stamp = stampOf(inv.copies[name])
		f.state.Copies[name] = file
	}

	var newOutput []string
	clear(f.state.Output)
	for _, e := range inv.output {
		f.state.Output[e.path] = inv.fingerprint(e)
		if e.class == classTracking {
			newOutput = append(newOutput, e.path)
		}
	}
	parents := f.state.parentsOfCopies()
	appeared := pathSet{}
	for _, e := range inv.others {
		if parents[e.path] || f.state.holdsCopy(e.path) || appeared.covers(e.path) {
			continue
		}
		if isPrismaClient(e.listed) {
			// An install writes the client. It is never output, since an agent's version must reach the gate.
			if !e.info.IsDir() {
				f.state.Copies[e.path] = copied{Stamp: stampOf(e.info), Current: digestOf(inv.root, e.path)}
			}
			continue
		}
		appeared[e.path] = true
		newOutput = append(newOutput, e.path)
		if e.class != classLog {
			f.state.Output[e.path] = inv.fingerprint(e)
		}
	}
	if err := f.checkout.learned.add(newOutput); err != nil {
		return err
	}
	return f.save()
}

// NoteSetup is NoteOutput for a set-up. A set-up such as `npm run build` makes build output or generated code.
// Reset then drops that output and asks for the set-up again whenever a tracked file changes, since the gate may not build.
func (f *Files) NoteSetup(ignored []string) error {
	before := f.state.clone()
	if err := f.NoteOutput(ignored); err != nil {
		return err
	}
	root, err := os.OpenRoot(f.slot.Root)
	if err != nil {
		return fmt.Errorf("open the slot: %w", err)
	}
	defer root.Close()
	s := f.checkout.newScanner(root, &f.state)
	for name, now := range f.state.Output {
		isWritten := !before.hasOutput(name) || before.Output[name] != now
		if isWritten && s.mayBeFromSources(name) {
			f.state.SetupBuilds = true
		} else if isWritten {
			if f.state.Installed == nil {
				f.state.Installed = map[string]fingerprint{}
			}
			f.state.Installed[name] = now
		}
	}
	return f.save()
}

// SetupBuilds reports whether a set-up has made output from the project's sources.
func (f *Files) SetupBuilds() bool { return f.state.SetupBuilds }

// mayBeFromSources reports whether what a set-up has made is, or holds, build output or generated code.
// A downloaded program counts too, since a needless set-up costs less than a pass on stale output.
func (s *scanner) mayBeFromSources(top string) bool {
	found := isInBuildFolder(top) || isGeneratedName(top) || isGeneratedName(top+"/")
	walkAll(s.root, top, func(name string, info fs.FileInfo) bool {
		if found || isCache(name) || isPackages(name) {
			return false
		}
		found = s.looksBuilt(entry{path: name, listed: top, info: info})
		return !found
	})
	return found
}

// fingerprint changes whenever a file in some output is written, added or removed. It is empty for no files.
type fingerprint string

// fingerprint sums up some output, without copies, caches and logs.
// It is empty for output whose tool tracks its inputs.
func (inv *inventory) fingerprint(e entry) fingerprint {
	if e.class == classTracking {
		return ""
	}
	sum := sha256.New()
	files := 0
	walkAll(inv.root, e.path, func(name string, info fs.FileInfo) bool {
		if _, isCopy := inv.state.Copies[name]; isCopy || isCache(name) || isLog(name) {
			return false
		}
		if !info.IsDir() {
			fmt.Fprintln(sum, name, stampOf(info))
			files++
		}
		return true
	})
	if files == 0 {
		return ""
	}
	return fingerprint(fmt.Sprintf("%x", sum.Sum(nil)[:16]))
}

// staleness is how much of a slot's output can no longer be trusted.
type staleness int

const (
	staleNone   staleness = iota
	staleBuilds           // the classBuild entries are stale
	staleAll              // the classTracking entries are stale too
)

// stalenessOf judges the output by the tracked files that have changed, and by what an agent has done to it.
// Output that an agent has touched may come from other work, or be written by hand.
// The parts of a build belong together, as dist and its tsbuildinfo do, so one stale part makes all of it stale.
func (inv *inventory) stalenessOf(changed []git.Change) staleness {
	// A set-up that fails on the new sources must not leave what it built from the old.
	isSetupOld := inv.state.SetupBuilds && len(changed) > 0
	if isSetupOld || slices.ContainsFunc(changed, func(c git.Change) bool { return c.Deleted }) {
		return staleBuilds
	}
	present := 0
	for _, e := range inv.output {
		if last, isKnown := inv.state.Output[e.path]; isKnown {
			present++
			if inv.fingerprint(e) != last {
				return staleBuilds
			}
		}
	}
	if present < len(inv.state.Output) {
		return staleBuilds
	}
	return staleNone
}

// dropOutput removes the output that is stale, and output that only an agent has made.
// The result lost says that something which a gate or a set-up made is gone.
func (inv *inventory) dropOutput(stale staleness) (removed pathSet, lost bool, err error) {
	removed = pathSet{}
	kept := map[string]fingerprint{}
	for _, e := range inv.output {
		last, isKnown := inv.state.Output[e.path]
		var keep bool
		switch {
		case stale == staleAll:
		case e.class == classTracking:
			// A gate that has made this in any slot runs the tool that brings it up to date.
			keep = isKnown || inv.checkout.learned.covers(e.path)
		case isKnown:
			installed, bySetup := inv.state.Installed[e.path]
			keep = stale == staleNone || bySetup && inv.fingerprint(e) == installed
		default:
			keep = e.info.IsDir() && inv.fingerprint(e) == "" // an empty folder may exist only to hold a copy
		}
		if keep {
			if isKnown {
				kept[e.path] = last
			}
			continue
		}
		if err := removeAll(inv.root, e.path); err != nil {
			return nil, false, fmt.Errorf("remove output %q: %w", e.path, err)
		}
		removed[e.path] = true
	}
	lost = len(kept) < len(inv.state.Output)
	inv.state.Output = kept
	return removed, lost, nil
}

// dropBytecode removes __pycache__ beside each changed Python file.
// Python trusts bytecode if the source has the same size and was written in the same second.
func (inv *inventory) dropBytecode(changed []git.Change) error {
	for _, change := range changed {
		cache := path.Join(path.Dir(change.Path), "__pycache__")
		if path.Ext(change.Path) != ".py" || !inv.isFolder(cache) {
			continue
		}
		// With the rule "*.pyc", git lists the files and not their folder.
		for _, name := range readNames(inv.root, cache) {
			if file := cache + "/" + name; inv.listed.covers(file) {
				if err := removeAll(inv.root, file); err != nil {
					return fmt.Errorf("remove bytecode %q: %w", file, err)
				}
			}
		}
		_ = inv.root.Remove(cache) // it stays if it holds a tracked file
	}
	return nil
}
