package proc

import (
	"bytes"
	"os"
	"strconv"
	"syscall"
)

func newSession(onParentDeath syscall.Signal) *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true, Pdeathsig: onParentDeath}
}

func isZombie(pid int) bool {
	stat, ok := readStat(pid)
	return ok && stat.zombie
}

// processStat is the start of /proc/PID/stat.
type processStat struct {
	isGit  bool
	zombie bool
	parent int
	group  group
}

func readStat(pid int) (stat processStat, ok bool) {
	data, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	if err != nil {
		return stat, false
	}
	// The program's name comes before these fields, and may itself hold spaces and brackets.
	fields := bytes.SplitN(data[bytes.LastIndexByte(data, ')')+1:], []byte(" "), 5)
	if len(fields) < 5 {
		return stat, false
	}
	parent, parentErr := strconv.Atoi(string(fields[2]))
	pgid, groupErr := strconv.Atoi(string(fields[3]))
	stat = processStat{isGit: bytes.Contains(data, []byte(" (git) ")), zombie: bytes.ContainsAny(fields[1], "ZX"), parent: parent, group: group(pgid)}
	return stat, parentErr == nil && groupErr == nil
}
