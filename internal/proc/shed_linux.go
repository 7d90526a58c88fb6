package proc

import (
	"debug/elf"

	"golang.org/x/sys/unix"
)

// ShedStartUp unmaps the pages of the program's file that start-up has touched. The model APIs' packages
// touch many that no run needs again. Those that are needed come back from the page cache.
func ShedStartUp() {
	self, err := elf.Open("/proc/self/exe")
	if err != nil {
		return
	}
	defer self.Close()
	for _, segment := range self.Progs {
		// Only a program at a fixed address is where its file says, and only what is never written can be read again.
		if self.Type == elf.ET_EXEC && segment.Type == elf.PT_LOAD && segment.Flags&elf.PF_W == 0 {
			_, _, _ = unix.Syscall(unix.SYS_MADVISE, uintptr(segment.Vaddr), uintptr(segment.Memsz), unix.MADV_DONTNEED)
		}
	}
}
