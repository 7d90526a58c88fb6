package packages

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/mod/modfile"

	"hench/internal/atomicfile"
)

// outerGoWork returns the go.work outside the checkout that the go command may use there, or "".
func (c *Checkout) outerGoWork() string {
	if chosen := c.vars["GOWORK"]; chosen != "" && chosen != "auto" {
		if _, inside := c.relative(chosen); inside || !filepath.IsAbs(chosen) {
			return ""
		}
		return chosen
	}
	for dir := c.root; dir != filepath.Dir(dir); {
		dir = filepath.Dir(dir)
		if exists(dir, "go.work") {
			return filepath.Join(dir, "go.work")
		}
	}
	return ""
}

// goWork is where the go command finds the slot's version of an outer go.work.
func (i *Installer) goWork() string { return filepath.Join(filepath.Dir(i.root), "go.work") }

// writeGoWork writes the outer go.work beside the slot, with the slot in the checkout's place.
func (i *Installer) writeGoWork() error {
	for _, old := range []string{i.goWork(), i.goWork() + ".sum"} {
		if err := os.Remove(old); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	source := i.checkout.outerGoWork()
	if source == "" {
		return nil
	}
	data := read(source)
	// A malformed file is copied as it is, and the go command reports it as it does in the checkout.
	if work, err := modfile.ParseWork(source, data, nil); err == nil {
		move := func(line *modfile.Line, dir string) {
			moved := i.toSlot().apply(absolute(filepath.Dir(source), dir))
			line.Token[len(line.Token)-1] = modfile.AutoQuote(moved)
		}
		for _, use := range work.Use {
			move(use.Syntax, use.Path)
		}
		for _, replace := range work.Replace {
			if replace.New.Version == "" {
				move(replace.Syntax, replace.New.Path)
			}
		}
		data = modfile.Format(work.Syntax)
	}
	if err := atomicfile.WriteUnsynced(i.goWork(), data, 0o644); err != nil {
		return err
	}
	return atomicfile.WriteUnsynced(i.goWork()+".sum", read(source+".sum"), 0o644)
}
