package ignored

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"hench/internal/core"
)

// Why a file is saved.
const (
	whyIgnored    = "ignored by git"
	whyUnreadable = "ignored by git, and cannot be read"
)

// save copies entries into dir, and names them. It names a new folder once, unless that also holds generated files.
func (inv *inventory) save(entries, generated []entry, dir string) ([]core.LeftOut, error) {
	if len(entries) == 0 {
		return nil, nil
	}
	to, err := makeRoot(dir)
	if err != nil {
		return nil, fmt.Errorf("make a folder for ignored files: %w", err)
	}
	defer to.Close()

	mixed := inv.state.parentsOfCopies()
	for _, e := range generated {
		mixed.addParents(e.path)
	}
	var saved []core.LeftOut
	named := map[core.LeftOut]bool{}
	for _, e := range entries {
		note := core.LeftOut{Path: e.path, Why: whyIgnored}
		if e.info.IsDir() {
			note.Path += "/"
		}
		if e.path != e.listed && !mixed[e.listed] {
			note.Path = e.listed + "/"
		}
		switch err := saveTree(inv.root, to, e.path); {
		case errors.Is(err, errUnreadable):
			note = core.LeftOut{Path: e.path, Why: whyUnreadable}
		case err != nil:
			return nil, fmt.Errorf("save %q: %w", e.path, err)
		}
		if !named[note] {
			named[note] = true
			saved = append(saved, note)
		}
	}
	return saved, nil
}

var errUnreadable = errors.New("cannot be read")

// saveTree copies a file, a link or a whole folder, less its packages.
func saveTree(from, to *os.Root, top string) error {
	// An earlier call may have saved a file or a link where a folder now is.
	for name := range selfAndParents(top) {
		if info, err := to.Lstat(name); err == nil && !info.IsDir() {
			if err := to.Remove(name); err != nil {
				return err
			}
		}
	}
	var failure error
	walkAll(from, top, func(name string, info fs.FileInfo) bool {
		if isPackages(name) {
			return false
		}
		// Any other failure must be reported, so it outranks a file that cannot be read.
		if err := saveOne(from, to, name, info); err != nil && (failure == nil || errors.Is(failure, errUnreadable)) {
			failure = err
		}
		return true
	})
	return failure
}

func saveOne(from, to *os.Root, name string, info fs.FileInfo) error {
	if target, err := from.Readlink(name); err == nil {
		return writeLink(to, name, target)
	}
	if info.IsDir() {
		return to.MkdirAll(name, 0o700)
	}
	if !info.Mode().IsRegular() {
		return nil // a socket or a pipe holds nothing
	}
	file, err := from.Open(name)
	if err != nil {
		return errUnreadable
	}
	defer file.Close()
	return writeFile(to, name, file, info.Mode().Perm())
}
