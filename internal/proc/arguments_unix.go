//go:build unix

package proc

import (
	"os"
	"strings"
	"unsafe"
)

// HideArguments blanks this process's arguments, after the first shown, in the system's list of processes.
// An agent's `pkill -f vite` then cannot match an objective that mentions vite. The arguments stay in os.Args.
// Call it before anything else keeps one of the strings of os.Args.
func HideArguments(shown int) {
	for i := 1 + shown; i < len(os.Args); i++ {
		// Go does not copy the arguments: each string is the memory that ps and pkill read.
		original := os.Args[i]
		os.Args[i] = strings.Clone(original)
		clear(unsafe.Slice(unsafe.StringData(original), len(original)))
	}
}
