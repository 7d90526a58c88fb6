//go:build !linux

package proc

func closeToInspection() {}
