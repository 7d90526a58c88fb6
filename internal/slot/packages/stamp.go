package packages

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// How many entries a stamp looks at. The upper levels, which a quick one covers, show any install.
const (
	quickStamp = 2000
	fullStamp  = math.MaxInt
)

// stamp sums the names, sizes and times of what folders hold, level by level, until it has seen limit entries.
// It always reads the folders themselves, and leaves out what tools write there as they run.
func stamp(folders []string, limit int) string {
	sum := sha256.New()
	queue := slices.Clone(folders)
	seen := 0
	for next := 0; next < len(queue) && (next < len(folders) || seen < limit); next++ {
		dir := queue[next]
		entries, _ := os.ReadDir(dir) // a missing folder holds nothing
		for _, entry := range entries {
			if writtenByTools(dir, entry.Name()) {
				continue
			}
			seen++
			file := filepath.Join(dir, entry.Name())
			if entry.IsDir() {
				// A folder's time is left out, since a cache that is made in it moves that.
				fmt.Fprintln(sum, file)
				queue = append(queue, file)
			} else if info, err := entry.Info(); err == nil {
				fmt.Fprintln(sum, file, info.Size(), info.ModTime().UnixNano())
			}
		}
	}
	return hex.EncodeToString(sum.Sum(nil))
}

// writtenByTools reports whether an entry of dir is a cache, generated code or a package manager's note.
func writtenByTools(dir, name string) bool {
	if filepath.Base(dir) == nodeModules && strings.HasPrefix(name, ".") {
		return !slices.Contains([]string{".bin", ".pnpm", ".store", ".bun", ".package-lock.json", ".yarn-state.yml"}, name)
	}
	return slices.Contains([]string{"__pycache__", ".cache", ".lock", "CACHEDIR.TAG"}, name)
}
