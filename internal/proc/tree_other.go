//go:build unix && !linux

package proc

// adoptOrphans does nothing on these systems, so a descendant that leaves its process group is not ended.
func adoptOrphans() error { return nil }

func (t *processTree) gone() bool      { return t.childless && !group(t.leader).exists() }
func (t *processTree) groups() []group { return []group{group(t.leader)} }

// spareGit reports false, since these systems have no portable way to list a group's members.
func (t *processTree) spareGit(group, map[int]bool) bool { return false }
