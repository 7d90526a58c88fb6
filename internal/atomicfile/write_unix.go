//go:build unix

// Package atomicfile writes files whole and renames them into place.
package atomicfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// Write replaces the file at path. A file that exists keeps its mode.
func Write(path string, data []byte, mode fs.FileMode) error {
	return renameio.WriteFile(path, data, mode, beside(path))
}

// stage writes and syncs a temporary file.
// It returns the file's path even after a failure, so that the caller can remove it.
func stage(f File) (temp string, err error) {
	pending, err := renameio.NewPendingFile(f.Path, beside(f.Path), renameio.WithPermissions(f.Mode), renameio.WithExistingPermissions())
	if err != nil {
		return "", err
	}
	if _, err = pending.Write(f.Data); err == nil {
		err = pending.Sync()
	}
	return pending.Name(), errors.Join(err, pending.Close())
}

func place(temp string, f File) error { return os.Rename(temp, f.Path) }

// beside puts the temporary file in the folder of path.
// Left to choose a folder, renameio makes two probe files first, which doubles the cost of a write.
func beside(path string) renameio.Option { return renameio.WithTempDir(filepath.Dir(path)) }
