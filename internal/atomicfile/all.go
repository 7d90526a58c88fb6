package atomicfile

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"
)

// File is one of the files of WriteAll.
type File struct {
	Path string
	Data []byte
	Mode fs.FileMode // for a file that does not exist yet
}

const (
	// batchSize bounds the temporary files that a killed process leaves behind.
	batchSize = 256
	// atOnce bounds the open files and the threads that wait for the disk.
	atOnce = 32
)

// WriteAll has the effect of Write on each file in order, and makes the folders that the files need.
// It syncs several files at a time, which is faster. It returns how many files are in place.
// An error is that of files[written], and the files from there on are unchanged.
func WriteAll(files []File) (written int, err error) {
	for batch := range slices.Chunk(files, batchSize) {
		n, err := writeBatch(batch)
		written += n
		if err != nil {
			return written, err
		}
	}
	return written, nil
}

func writeBatch(files []File) (written int, err error) {
	temps, errs := make([]string, len(files)), make([]error, len(files))
	var staging errgroup.Group
	staging.SetLimit(atOnce)
	for i, f := range files {
		staging.Go(func() error {
			errs[i] = os.MkdirAll(filepath.Dir(f.Path), 0o777)
			if errs[i] == nil {
				temps[i], errs[i] = stage(f)
			}
			return nil
		})
	}
	_ = staging.Wait() // each file has its own error

	for i, f := range files {
		if err = errs[i]; err == nil {
			err = place(temps[i], f)
		}
		if err != nil {
			for _, temp := range temps[i:] {
				_ = os.Remove(temp)
			}
			return i, err
		}
	}
	return len(files), nil
}
