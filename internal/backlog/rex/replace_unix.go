//go:build !windows

package rex

import (
	"io/fs"
	"path/filepath"

	"github.com/google/renameio/v2"
)

func replaceFile(path string, data []byte, mode fs.FileMode) error {
	// Left to choose a folder, renameio makes two probe files first, which doubles the cost of a write.
	return renameio.WriteFile(path, data, mode, renameio.WithTempDir(filepath.Dir(path)))
}
