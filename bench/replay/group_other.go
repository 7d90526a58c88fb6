//go:build !unix

package main

import "os/exec"

// stopAsGroup does nothing where there are no process groups.
func stopAsGroup(*exec.Cmd) {}
