package proc

import (
	"os"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"
)

// adoptOrphans makes this process the parent of every descendant whose own parent exits.
func adoptOrphans() error {
	// Under another name the keeper survives "killall -9 hench", and can clean up after it.
	_ = os.WriteFile("/proc/self/comm", []byte("keeper"), 0)
	return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
}

// gone reports whether the whole tree has exited. A subreaper that has no child has no descendant.
func (t *processTree) gone() bool { return t.childless }

// groups lists the process groups of the keeper's descendants.
// They hold no unrelated process, since a group lies within one session and the command started a new session.
func (t *processTree) groups() []group {
	members, ok := descendants()
	if !ok {
		return []group{group(t.leader)}
	}
	var groups []group
	for _, stat := range members {
		groups = append(groups, stat.group)
	}
	slices.Sort(groups)
	return slices.Compact(groups)
}

// spareGit reports whether git is running in a group, and if so sends SIGTERM only to the other members.
// A signal that comes just as git makes a lock leaves the lock behind, perhaps in the user's repo.
func (t *processTree) spareGit(g group, asked map[int]bool) bool {
	_ = unix.Kill(-int(g), unix.SIGSTOP) // so that no git starts unseen; group.terminate lets it go on too
	members, _ := descendants()
	var others []int
	hasGit := false
	for pid, stat := range members {
		switch {
		case stat.group != g || stat.zombie:
		case stat.isGit:
			hasGit = true
		case !asked[pid]:
			others = append(others, pid)
		}
	}
	if !hasGit {
		return false
	}
	for _, pid := range others {
		asked[pid] = true
		_ = unix.Kill(pid, unix.SIGTERM)
	}
	_ = unix.Kill(-int(g), unix.SIGCONT)
	return true
}

// descendants returns the keeper's descendants by process id. It reports false if /proc cannot be read.
func descendants() (map[int]processStat, bool) {
	children := map[int][]int{}
	all := map[int]processStat{}
	entries, err := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		// Groups 0 and 1 are skipped, since kill takes them for the caller's own group and for every process.
		if stat, ok := readStat(pid); ok && stat.group > 1 {
			children[stat.parent] = append(children[stat.parent], pid)
			all[pid] = stat
		}
	}

	found := map[int]processStat{}
	for queue := children[os.Getpid()]; len(queue) > 0; queue = queue[1:] {
		pid := queue[0]
		found[pid] = all[pid]
		queue = append(queue, children[pid]...)
		delete(children, pid) // ids reused during the search could form a cycle
	}
	return found, err == nil && len(entries) > 0
}
