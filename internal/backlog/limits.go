package backlog

import (
	"bytes"
	"fmt"
	"io"
	"os"
)

// These limits apply to every backlog. Reading a larger one could use up the machine's memory.
const (
	MaxFileSize = 32 << 20 // in bytes
	MaxTasks    = 100_000
)

// ReadFile is os.ReadFile for a file that a user may have written. It refuses one that is over MaxFileSize.
func ReadFile(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err == nil {
		err = CheckSize(path, info.Size())
	}
	if err != nil {
		return nil, err
	}
	data := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	size, err := data.ReadFrom(io.LimitReader(f, MaxFileSize+1)) // a pipe or a device has no size
	if err == nil {
		err = CheckSize(path, size)
	}
	if err != nil {
		return nil, err
	}
	return data.Bytes(), nil
}

// CheckSize refuses a size that is over MaxFileSize.
func CheckSize(name string, size int64) error {
	if size > MaxFileSize {
		return fmt.Errorf("%s is over the limit of %d MB\nSplit it, or move what is finished to another file.", name, MaxFileSize>>20)
	}
	return nil
}

// CheckTaskCount refuses a count that is over MaxTasks.
func CheckTaskCount(name string, count int) error {
	if count > MaxTasks {
		return fmt.Errorf("%s is over the limit of %d tasks\nSplit it, or move what is finished elsewhere.", name, MaxTasks)
	}
	return nil
}
