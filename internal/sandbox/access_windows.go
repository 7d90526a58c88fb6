package sandbox

// Nothing is confined on Windows, so no denial is hench's and no tool needs steering.

func userCanWrite(string) bool        { return false }
func sameFileSystem(_, _ string) bool { return true }
