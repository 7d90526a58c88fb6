//go:build !linux

package proc

// hideable returns "", since hiding a folder needs Landlock.
func hideable(string, []string) string { return "" }
