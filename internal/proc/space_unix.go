//go:build unix

package proc

import "golang.org/x/sys/unix"

// FreeSpace returns the bytes that processes may yet write to the disk that holds path.
func FreeSpace(path string) (uint64, error) {
	var fs unix.Statfs_t
	err := unix.Statfs(path, &fs)
	return uint64(fs.Bavail) * uint64(fs.Bsize), err //nolint:unconvert // their types differ between systems
}
