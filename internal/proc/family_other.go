//go:build unix && !linux

package proc

// adoptOrphans has no portable form, so a descendant that leaves its process group escapes.
func adoptOrphans() error { return nil }

func (f *family) gone() bool      { return f.childless && !group(f.leader).exists() }
func (f *family) groups() []group { return []group{group(f.leader)} }

// spareGit would need a list of the group's members.
func (f *family) spareGit(group, map[int]bool) bool { return false }
