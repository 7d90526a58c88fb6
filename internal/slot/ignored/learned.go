package ignored

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"hench/internal/atomicfile"
)

// maxLearned bounds the list where a gate makes files under new names each time.
const maxLearned = 2000

// learned is the ignored paths that have appeared during a gate or a set-up, in any slot of the pool.
type learned struct {
	file string

	mu    sync.RWMutex
	paths []string // oldest first
	set   pathSet
}

type learnedFile struct {
	Version int      `json:"version"`
	Paths   []string `json:"paths"`
}

// loadLearned starts from nothing if the file cannot be read, since the next gate teaches the same.
func loadLearned(dir string) *learned {
	l := &learned{file: filepath.Join(dir, "output.json")}
	var stored learnedFile
	if data, err := os.ReadFile(l.file); err == nil && json.Unmarshal(data, &stored) == nil {
		l.paths = stored.Paths
	}
	l.set = newPathSet(l.paths)
	return l
}

func (l *learned) covers(name string) bool {
	l.mu.RLock()
	defer l.mu.RUnlock()
	return l.set.covers(name)
}

func (l *learned) add(paths []string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	paths = slices.DeleteFunc(paths, l.set.covers)
	if len(paths) == 0 {
		return nil
	}
	l.paths = append(l.paths, paths...)
	l.paths = l.paths[max(0, len(l.paths)-maxLearned):]
	l.set = newPathSet(l.paths)
	if err := writeJSON(l.file, learnedFile{Version: formatVersion, Paths: l.paths}, atomicfile.Write); err != nil {
		return fmt.Errorf("save the list of output: %w", err)
	}
	return nil
}
