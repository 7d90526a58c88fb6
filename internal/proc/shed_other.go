//go:build !linux

package proc

// ShedStartUp does nothing here.
func ShedStartUp() {}
