package sandbox

// userCanWrite and sameFileSystem are constant on Windows, where nothing is confined.

func userCanWrite(string) bool        { return false }
func sameFileSystem(_, _ string) bool { return true }
