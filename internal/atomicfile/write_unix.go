//go:build unix

// Package atomicfile writes files whole and renames them into place.
package atomicfile

import (
	"io/fs"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// Write replaces the file at path. One that exists keeps its mode.
func Write(path string, data []byte, mode fs.FileMode) error {
	// Left to choose a folder, renameio makes two probe files first, which doubles the cost of a write.
	return renameio.WriteFile(path, data, mode, renameio.WithTempDir(filepath.Dir(path)))
}
