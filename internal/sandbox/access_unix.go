//go:build unix

package sandbox

import (
	"path/filepath"

	"golang.org/x/sys/unix"
)

// userCanWrite reports whether an unconfined process could write or make path.
func userCanWrite(path string) bool { return unix.Access(nearestExisting(path), unix.W_OK) == nil }

func sameFileSystem(a, b string) bool {
	var statA, statB unix.Stat_t
	return unix.Stat(nearestExisting(a), &statA) == nil && unix.Stat(nearestExisting(b), &statB) == nil && statA.Dev == statB.Dev
}

func nearestExisting(path string) string {
	for !exists(path) && path != filepath.Dir(path) {
		path = filepath.Dir(path)
	}
	return path
}
