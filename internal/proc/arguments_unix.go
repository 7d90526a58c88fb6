//go:build unix

package proc

import (
	"os"
	"strings"
	"unsafe"
)

// HideArguments blanks all but the first few of this process's arguments in the system's list of processes.
// os.Args keeps them. Call it before anything else holds one of its strings.
func HideArguments(shown int) {
	for i := 1 + shown; i < len(os.Args); i++ {
		// Go does not copy the arguments: each string is the memory that ps and pkill read.
		original := os.Args[i]
		os.Args[i] = strings.Clone(original)
		clear(unsafe.Slice(unsafe.StringData(original), len(original)))
	}
}
