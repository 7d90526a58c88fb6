package proc

import (
	"os"
	"time"
)

// ChangeTime returns when the file or link at path was last written. It is zero for one that is missing.
func ChangeTime(path string) time.Time {
	info, err := os.Lstat(path)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}
