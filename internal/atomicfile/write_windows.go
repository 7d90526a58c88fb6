package atomicfile

import (
	"io/fs"
	"os"
)

// Write replaces the file at path. Windows has no rename that is sure to be atomic.
func Write(path string, data []byte, mode fs.FileMode) error { return os.WriteFile(path, data, mode) }

// stage has nothing to do, since Write uses no temporary file.
func stage(File) (temp string, err error) { return "", nil }

func place(_ string, f File) error { return Write(f.Path, f.Data, f.Mode) }
