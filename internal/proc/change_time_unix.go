//go:build unix

package proc

import (
	"time"

	"golang.org/x/sys/unix"
)

// ChangeTime returns when the file or link at path was last written or moved. It is zero for one that is missing.
func ChangeTime(path string) time.Time {
	var stat unix.Stat_t
	if unix.Lstat(path, &stat) != nil {
		return time.Time{}
	}
	return time.Unix(stat.Ctim.Unix())
}
