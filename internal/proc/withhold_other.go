//go:build !linux

package proc

func blockInspection() {}
