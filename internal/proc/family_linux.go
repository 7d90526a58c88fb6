package proc

import (
	"os"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"
)

// adoptOrphans makes this process the parent of every descendant that loses its own.
func adoptOrphans() error {
	// Under another name the keeper survives "killall -9 hench", and can clean up after it.
	_ = os.WriteFile("/proc/self/comm", []byte("keeper"), 0)
	return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
}

// gone needs no search: a subreaper with no child has no descendant.
func (f *family) gone() bool { return f.childless }

// groups lists the process groups of the keeper's descendants. No stranger can be
// in one, since a group lies within a session and the leader began a new one.
func (f *family) groups() []group {
	children := map[int][]int{}
	groupOf := map[int]group{}
	entries, err := os.ReadDir("/proc")
	if err != nil || len(entries) == 0 {
		return []group{group(f.leader)}
	}
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		// To kill, group 0 is one's own and group 1 is every process.
		if stat, ok := readStat(pid); ok && stat.group > 1 {
			children[stat.parent] = append(children[stat.parent], pid)
			groupOf[pid] = stat.group
		}
	}

	var groups []group
	for queue := children[os.Getpid()]; len(queue) > 0; queue = queue[1:] {
		pid := queue[0]
		groups = append(groups, groupOf[pid])
		queue = append(queue, children[pid]...)
		delete(children, pid) // ids reused during the search could form a cycle
	}
	slices.Sort(groups)
	return slices.Compact(groups)
}
