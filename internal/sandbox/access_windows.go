package sandbox

// userCanWrite is false because nothing is confined on Windows, so no denial is hench's.
func userCanWrite(string) bool { return false }
