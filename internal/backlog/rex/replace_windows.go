package rex

import (
	"io/fs"

	"github.com/google/renameio/v2/maybe"
)

// replaceFile writes in place, since Windows has no atomic rename.
func replaceFile(path string, data []byte, mode fs.FileMode) error {
	return maybe.WriteFile(path, data, mode)
}
