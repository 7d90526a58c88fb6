package atomicfile

import (
	"io/fs"
	"os"
)

// Write replaces the file at path. Windows has no rename that is sure to be atomic.
func Write(path string, data []byte, mode fs.FileMode) error { return os.WriteFile(path, data, mode) }
