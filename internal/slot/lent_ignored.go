package slot

import (
	"fmt"
	"os"
	"path/filepath"

	"hench/internal/git"
	"hench/internal/slot/ignored"
)

// saveIgnoredSources takes out of a lent checkout the code that an agent has written at new ignored paths,
// since the gate would pass on what no commit has.
func saveIgnoredSources(s *Slot, work *Work, saveDir string) error {
	f := s.files
	root, err := os.OpenRoot(s.Root())
	if err != nil {
		return err
	}
	defer root.Close()
	changed := newPathSet(git.Paths(f.changed))
	for _, listed := range f.scan.Ignored {
		if f.ignored.covering(listed) != "" || s.rules.userIgnores(listed) != "" || !s.rules.isWork(listed) {
			continue
		}
		for _, name := range ignored.SourcesIn(root, listed) {
			// A new rule makes git list the folder of files that were there all along.
			if f.ignored.covering(name) != "" || s.rules.userIgnores(name) != "" || changed[name] {
				continue
			}
			if err := copyFile(filepath.Join(s.Root(), name), filepath.Join(saveDir, name)); err != nil {
				return fmt.Errorf("save %q: %w", name, err)
			}
			if err := removeWithEmptyFolders(s.Root(), name); err != nil {
				return err
			}
			work.LeftOut = append(work.LeftOut, excluded{name, isIgnored}.leftOut())
		}
	}
	return nil
}
