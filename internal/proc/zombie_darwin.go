package proc

import "golang.org/x/sys/unix"

func isZombie(pid int) bool {
	const stateZombie = 5 // SZOMB in sys/proc.h
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	return err == nil && info.Proc.P_stat == stateZombie
}
