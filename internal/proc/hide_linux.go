package proc

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"
)

// hideable returns the real path of folder, or "" if a keeper that may write to writable cannot hide it.
func hideable(folder string, writable []string) string {
	if folder == "" || writable == nil {
		return ""
	}
	folder, err := filepath.EvalSymlinks(folder)
	if err != nil {
		return ""
	}
	for _, path := range slices.Concat(systemPaths(), writable) {
		if path, err = filepath.EvalSymlinks(path); err != nil {
			continue
		}
		if below, err := filepath.Rel(path, folder); err == nil && filepath.IsLocal(below) {
			return ""
		}
	}
	return folder
}

// whileHidden calls run on a thread that cannot read the files below folder, other than those at and below visible.
// folder is a real path, or empty to hide nothing.
func whileHidden(folder string, visible []string, run func() error) error {
	if folder == "" {
		return run()
	}
	// Landlock has no rule that denies, so everything beside the folder is allowed instead.
	around, err := surroundings(folder)
	if err != nil {
		return run() // hiding would also deny the files of the parent that cannot be listed
	}
	// A layer that does not grant REFER denies every rename between folders.
	grants := []grant{{path: "/", access: unix.LANDLOCK_ACCESS_FS_REFER}}
	for _, path := range slices.Concat(around, visible) {
		grants = append(grants, grant{path: path, access: fileReads})
	}
	return onOwnThread(func() error {
		attr := unix.LandlockRulesetAttr{Handled_access_fs: fileReads | unix.LANDLOCK_ACCESS_FS_REFER}
		if err := restrictThread(attr, grants); err != nil {
			return fmt.Errorf("hide %q: %w", folder, err)
		}
		return run()
	})
}

// surroundings lists the siblings of folder and of each of its parents. It leaves out links,
// which may lead into folder; any other target lies at or below a path that is listed.
func surroundings(folder string) ([]string, error) {
	var paths []string
	for ; folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		parent := filepath.Dir(folder)
		entries, err := os.ReadDir(parent)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			if path := filepath.Join(parent, entry.Name()); path != folder && entry.Type() != fs.ModeSymlink {
				paths = append(paths, path)
			}
		}
	}
	return paths, nil
}
