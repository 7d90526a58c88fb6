package backlog

import (
	"io/fs"
	"os"
	"path/filepath"

	"hench/internal/core"
)

// Files returns the names of the ledger's files, for copying it to another machine.
func (l Ledger) Files() ([]string, error) {
	names, err := fs.Glob(os.DirFS(l.Dir), "*.json")
	if _, missing := os.Stat(filepath.Join(l.Dir, pullsFile)); missing == nil {
		names = append(names, pullsFile)
	}
	return names, err
}

// LedgerFileOf names the file that holds a task's attempts.
func LedgerFileOf(id core.ItemID) string { return Ledger{Dir: "."}.path(id) }
