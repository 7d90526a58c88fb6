package github

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"hench/internal/atomicfile"
	"hench/internal/forge"
)

// cache keeps GraphQL's replies, since GraphQL has no conditional requests.
// Callers hold the lock. The cache only saves requests, so a file that cannot
// be read or written is not an error.
type cache[T any] struct {
	sync.Mutex
	path string // empty keeps it in memory

	value  T
	loaded bool
	saved  [sha256.Size]byte // the hash of the file
}

// cachePath names a cache's file. The name holds the format's version.
func cachePath(opts forge.Options, kind string) string {
	if opts.CacheDir == "" {
		return ""
	}
	repo := digest(opts.Site.String(), strings.ToLower(opts.Owner), strings.ToLower(opts.Name))
	return filepath.Join(opts.CacheDir, "github", repo+"-"+kind+"-v1.json")
}

func (c *cache[T]) load() T {
	if !c.loaded && c.path != "" {
		var value T
		if data, err := os.ReadFile(c.path); err == nil && json.Unmarshal(data, &value) == nil {
			c.value = value
			c.saved = sha256.Sum256(data)
		}
	}
	c.loaded = true
	return c.value
}

func (c *cache[T]) store(value T) {
	c.value = value
	if c.path == "" {
		return
	}
	data, err := json.Marshal(value)
	if err != nil || sha256.Sum256(data) == c.saved {
		return
	}
	if os.MkdirAll(filepath.Dir(c.path), 0o700) == nil && atomicfile.WriteUnsynced(c.path, data, 0o600) == nil {
		c.saved = sha256.Sum256(data)
	}
}

// digest returns a short name for some values.
func digest(values ...any) string {
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(values) // The values are plain data.
	return hex.EncodeToString(hash.Sum(nil)[:16])
}

// once caches a value. Unlike sync.OnceValues, it asks again after an error.
type once[T any] struct {
	mu    sync.Mutex
	value *T
}

func (o *once[T]) get(ask func() (T, error)) (T, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.value == nil {
		value, err := ask()
		if err != nil {
			return value, err
		}
		o.value = &value
	}
	return *o.value, nil
}
