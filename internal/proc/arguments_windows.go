package proc

// HideArguments does nothing on Windows, where processes are ended by name or id.
func HideArguments(int) {}
