package atomicfile

import (
	"io/fs"
	"os"
)

// WriteUnsynced is a cheaper Write for a file of hench's own that has one writer at a time,
// and that need not survive a loss of power.
func WriteUnsynced(path string, data []byte, mode fs.FileMode) error {
	temp := path + ".tmp"
	if err := os.WriteFile(temp, data, mode); err != nil {
		_ = os.Remove(temp)
		return err
	}
	return os.Rename(temp, path)
}
