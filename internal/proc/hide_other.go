//go:build !linux

package proc

// hideable finds no folder that can be hidden, which takes Landlock.
func hideable(string, []string) string { return "" }
