package git

import (
	"os"
	"path/filepath"
)

// Stamp tells versions of one of git's files apart without reading it.
type Stamp struct{ Size, Modified int64 }

func stampOf(path ...string) Stamp {
	info, err := os.Stat(filepath.Join(path...))
	if err != nil {
		return Stamp{}
	}
	return Stamp{info.Size(), info.ModTime().UnixNano()}
}

// IndexStamp changes whenever the index is written.
func (r *Repo) IndexStamp() Stamp { return stampOf(r.GitDir, "index") }
