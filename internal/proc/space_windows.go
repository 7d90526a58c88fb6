package proc

import "golang.org/x/sys/windows"

// FreeSpace returns the bytes that processes may yet write to the disk that holds path.
func FreeSpace(path string) (free uint64, err error) {
	name, err := windows.UTF16PtrFromString(path)
	if err == nil {
		err = windows.GetDiskFreeSpaceEx(name, &free, nil, nil)
	}
	return free, err
}
