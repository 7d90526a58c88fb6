package fleet

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"hench/internal/backlog"
	"hench/internal/core"
	"hench/internal/git"
	"hench/internal/pulls"
)

// sharedState is the state that all of a fleet's jobs share. A local run keeps
// the same in the user's checkout and git folder.
type sharedState struct {
	Ledger        ledger
	Pending       git.Hash      // a commit of the backlog's changes that go with the next landing
	Generated     git.Hash      `json:",omitempty"` // the ignored files that landed work has generated
	BranchFailure string        // the gate's digest, if it fails on the branch
	SelectFailure pulls.Failure `json:",omitzero"`

	Learned []string                `json:",omitempty"` // the lessons that agents have given
	Users   map[string]userGuidance `json:",omitempty"` // by clone; only followers change it
}

func (s sharedState) outline() any { return sharedState{Pending: s.Pending} }

func (s sharedState) equal(other sharedState) bool {
	return s.Pending == other.Pending && s.Generated == other.Generated && s.BranchFailure == other.BranchFailure && s.SelectFailure == other.SelectFailure &&
		maps.Equal(s.Ledger, other.Ledger) && slices.Equal(s.Learned, other.Learned) && maps.EqualFunc(s.Users, other.Users, userGuidance.equal)
}

// sharedStateSubject is the subject of each commit of a sharedState.
const sharedStateSubject = "The shared state of a run"

// ledger is the files of a backlog.Ledger, by name.
type ledger map[string]string

func readLedger(dir string) (ledger, error) {
	files := ledger{}
	names, err := backlog.Ledger{Dir: dir}.Files()
	for _, name := range names {
		data, readErr := os.ReadFile(filepath.Join(dir, name))
		files[name] = string(data)
		err = errors.Join(err, readErr)
	}
	return files, err
}

// since returns the files that differ from an earlier ledger. A deleted file
// has empty text.
func (l ledger) since(before ledger) ledger {
	changes := ledger{}
	for name := range before {
		changes[name] = ""
	}
	maps.Copy(changes, l)
	maps.DeleteFunc(changes, func(name, text string) bool { return before[name] == text })
	return changes
}

// with returns the ledger after some changes.
func (l ledger) with(changes ledger) ledger {
	changed := ledger{}
	maps.Copy(changed, l)
	maps.Copy(changed, changes)
	maps.DeleteFunc(changed, func(_, text string) bool { return text == "" })
	return changed
}

// withJobs applies the changes that an item's job made to an earlier ledger.
// The item's own file always takes the change. Any other file keeps its text if
// it has changed meanwhile, since the job saw older facts.
func (l ledger) withJobs(item core.ItemID, earlier, changes ledger) ledger {
	changes = maps.Clone(changes)
	own := backlog.LedgerFileOf(item)
	maps.DeleteFunc(changes, func(name, _ string) bool { return name != own && l[name] != earlier[name] })
	return l.with(changes)
}

// writeTo applies the changes to a folder. write is one of atomicfile's
// functions.
func (l ledger) writeTo(dir string, write func(string, []byte, fs.FileMode) error) error {
	for name, text := range l {
		path := filepath.Join(dir, filepath.Base(name))
		err := os.MkdirAll(dir, 0o777)
		if err == nil && text != "" {
			err = write(path, []byte(text), 0o666)
		} else if err == nil {
			err = os.Remove(path)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
