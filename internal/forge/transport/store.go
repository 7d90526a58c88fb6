package transport

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"hench/internal/atomicfile"
)

// maxCache is the most bytes that a store holds.
const maxCache = 64 << 20

// store keeps the cache's entries. It reports no errors, since a lost entry
// only costs a request.
type store interface {
	get(key string) []byte
	put(key string, entry []byte)
}

func newStore(dir string, limit int64) store {
	if dir == "" {
		return &memoryStore{limit: limit, entries: map[string][]byte{}}
	}
	return &diskStore{limit: limit, dir: filepath.Join(dir, "replies-v1")}
}

type memoryStore struct {
	limit int64

	mu      sync.Mutex
	entries map[string][]byte
	size    int64
}

func (s *memoryStore) get(key string) []byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.entries[key]
}

func (s *memoryStore) put(key string, entry []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.size += int64(len(entry) - len(s.entries[key]))
	s.entries[key] = entry
	for other, dropped := range s.entries {
		if s.size <= s.limit {
			break
		}
		s.size -= int64(len(dropped))
		delete(s.entries, other)
	}
}

// diskStore keeps each entry in a file, whose modification time is the entry's
// last use. Several processes may share the folder.
type diskStore struct {
	limit int64
	dir   string

	mu sync.Mutex
	// room is what may be written before the folder is measured again.
	room int64
}

func (s *diskStore) get(key string) []byte {
	path := filepath.Join(s.dir, key)
	entry, err := os.ReadFile(path)
	if err != nil {
		return nil
	}
	_ = os.Chtimes(path, time.Time{}, time.Now())
	return entry
}

func (s *diskStore) put(key string, entry []byte) {
	if os.MkdirAll(s.dir, 0o700) != nil || atomicfile.Write(filepath.Join(s.dir, key), entry, 0o600) != nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.room -= int64(len(entry)); s.room < 0 {
		s.room = s.limit - s.prune()
	}
}

// prune keeps the most recently used entries, up to three quarters of the
// limit, and returns their size.
func (s *diskStore) prune() (size int64) {
	entries, _ := os.ReadDir(s.dir)
	var files []fs.FileInfo
	for _, entry := range entries {
		if file, err := entry.Info(); err == nil {
			files = append(files, file)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, file := range files {
		if size+file.Size() <= s.limit/4*3 {
			size += file.Size()
		} else {
			_ = os.Remove(filepath.Join(s.dir, file.Name()))
		}
	}
	return size
}
