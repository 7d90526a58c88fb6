//go:build unix

package sandbox

import (
	"errors"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// userCanWrite reports whether an unconfined process could write or make path.
func userCanWrite(path string) bool {
	err := unix.Access(path, unix.W_OK)
	if parent := filepath.Dir(path); errors.Is(err, unix.ENOENT) && parent != path {
		return userCanWrite(parent)
	}
	return err == nil
}
