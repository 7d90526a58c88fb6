//go:build unix && !linux && !darwin

package proc

import (
	"errors"
	"syscall"
)

// isZombie relies on the BSDs giving a zombie no process group.
func isZombie(pid int) bool {
	_, err := syscall.Getpgid(pid)
	return errors.Is(err, syscall.ESRCH)
}
