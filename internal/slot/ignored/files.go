package ignored

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"

	"hench/internal/atomicfile"
	"hench/internal/git"
)

const formatVersion = 1

// Files is the ignored files of one slot. It is not safe for concurrent use.
type Files struct {
	checkout  *Checkout
	slot      *git.Repo
	stateFile string

	state state
	saved state // what stateFile holds
	// stateLost says that stateFile could not be understood, so the next Reset cannot know what a set-up made.
	stateLost bool
}

// state is a slot's ignored files as the last Reset, gate or set-up left them. What differs from it is an agent's doing.
type state struct {
	Version   int               `json:"version"`
	Copies    map[string]copied `json:"copies,omitempty"`    // the local and generated files
	Folders   pathSet           `json:"folders,omitempty"`   // the local folders
	Generated []git.Hash        `json:"generated,omitempty"` // as given to Reset
	// Output has the fingerprint of each classBuild entry, and an empty one for each classTracking entry.
	Output map[string]fingerprint `json:"output,omitempty"`
	// SetupBuilds says that the set-up has made build output, which gates may run without building it.
	SetupBuilds bool `json:"setupBuilds,omitempty"`
	// Installed is the output of a set-up that was not built from the project's sources.
	// It stays valid while it is unchanged.
	Installed map[string]fingerprint `json:"installed,omitempty"`
}

// copied is a file that Reset has put in a slot.
type copied struct {
	Source  source `json:"source"`
	Content digest `json:"content"` // the file's content as Reset wrote it

	// Stamp and Current are the file as last seen. A gate or a set-up may have changed it.
	Stamp   stamp  `json:"stamp"`
	Current digest `json:"current"`
}

// source is one version of a file: a generated one if Blob is set, or else the checkout's.
type source struct {
	Blob       git.Hash `json:"blob,omitempty"`
	Executable bool     `json:"executable,omitempty"`
	Stamp      stamp    `json:"stamp,omitzero"`
}

// Open returns the ignored files of a slot, whose state is kept in stateFile, outside the slot.
func (c *Checkout) Open(slot *git.Repo, stateFile string) (*Files, error) {
	if resolve(slot.Root) == resolve(c.repo.Root) {
		return nil, fmt.Errorf("open ignored files of %q: it is the user's checkout, whose files are never reset", slot.Root)
	}
	f := &Files{checkout: c, slot: slot, stateFile: stateFile}
	data, err := os.ReadFile(stateFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("read the state of ignored files: %w", err)
	}
	if err == nil && (json.Unmarshal(data, &f.saved) != nil || f.saved.Version != formatVersion) {
		f.saved = state{}
		f.stateLost = true
	}
	f.state = f.saved.clone()
	return f, nil
}

// save writes the state, if it has changed.
func (f *Files) save() error {
	if f.state.equals(f.saved) && !f.stateLost {
		return nil
	}
	if err := writeJSON(f.stateFile, f.state, atomicfile.WriteUnsynced); err != nil {
		return fmt.Errorf("save the state of ignored files: %w", err)
	}
	f.saved = f.state.clone()
	f.stateLost = false
	return nil
}

func (s *state) clone() state {
	c := state{
		Version:     formatVersion,
		Copies:      map[string]copied{},
		Folders:     pathSet{},
		Generated:   slices.Clone(s.Generated),
		Output:      map[string]fingerprint{},
		SetupBuilds: s.SetupBuilds,
		Installed:   maps.Clone(s.Installed),
	}
	maps.Copy(c.Copies, s.Copies)
	maps.Copy(c.Folders, s.Folders)
	maps.Copy(c.Output, s.Output)
	return c
}

func (s *state) equals(t state) bool {
	return maps.Equal(s.Copies, t.Copies) && maps.Equal(s.Folders, t.Folders) && maps.Equal(s.Output, t.Output) &&
		slices.Equal(s.Generated, t.Generated) && s.SetupBuilds == t.SetupBuilds && maps.Equal(s.Installed, t.Installed)
}

func (s *state) holdsCopy(name string) bool {
	_, isCopy := s.Copies[name]
	return isCopy || s.Folders[name]
}

func (s *state) hasOutput(name string) bool {
	_, has := s.Output[name]
	return has
}

// inventory is one scan of a slot's ignored files.
type inventory struct {
	*scanner
	listed pathSet
	copies map[string]fs.FileInfo // those of state.Copies that exist
	output []entry                // classBuild and classTracking
	others []entry                // what is neither a copy nor output, each folder before what it holds

	generatedTypes map[string]bool // by extension, once hasGeneratedPeer has asked
}

// scan takes an inventory. The caller closes its root.
func (f *Files) scan(ignored []string) (*inventory, error) {
	root, err := os.OpenRoot(f.slot.Root)
	if err != nil {
		return nil, fmt.Errorf("open the slot: %w", err)
	}
	inv := &inventory{
		scanner: f.checkout.newScanner(root, &f.state),
		listed:  newPathSet(ignored),
		copies:  map[string]fs.FileInfo{},
	}
	for _, name := range sortedKeys(inv.listed) {
		if !inv.listed.covers(path.Dir(name)) {
			inv.add(name)
		}
	}
	for client := range f.checkout.prisma {
		if inv.isFolder(path.Dir(client)) {
			inv.add(client)
		}
	}
	// A copy may be inside output, or no longer ignored.
	for name := range f.state.Copies {
		if inv.copies[name] == nil && inv.isFolder(path.Dir(name)) {
			if info, err := root.Lstat(name); err == nil && !info.IsDir() {
				inv.copies[name] = info
			}
		}
	}
	return inv, nil
}

func (inv *inventory) add(listed string) {
	for e := range inv.walk(listed) {
		_, isCopy := inv.state.Copies[e.path]
		switch e.class {
		case classBuild, classTracking:
			inv.output = append(inv.output, e)
		case classPackages, classCache, classSkipped:
		default:
			if e.info.IsDir() {
				inv.folders[e.path] = true
			}
			if isCopy && !e.info.IsDir() {
				inv.copies[e.path] = e.info
			} else if !inv.state.Folders[e.path] || !e.info.IsDir() {
				inv.others = append(inv.others, e)
			}
		}
	}
}

// current returns the content of a copy, which it reads only if the stamp has changed.
func (inv *inventory) current(name string) digest {
	info := inv.copies[name]
	switch last := inv.state.Copies[name]; {
	case info == nil:
		return ""
	case stampOf(info) == last.Stamp:
		return last.Current
	}
	return digestOf(inv.root, name)
}

// parentsOfCopies lists the folders that have a copy somewhere below.
func (s *state) parentsOfCopies() pathSet {
	parents := pathSet{}
	for name := range s.Copies {
		parents.addParents(name)
	}
	return parents
}
