// Package settings says where a project keeps its files, and what its settings are.
package settings

import (
	"os"
	"path/filepath"
)

// Layout says where a project keeps its files. All paths but Root start from Root, and have forward slashes.
type Layout struct {
	Root  string
	Rex   string // the folder of the Rex store
	Hench string // hench's own folder

	// NDXShared and NDXLocal are n-dx's settings files, for the team and for this machine. hench reads them, and never creates them.
	NDXShared, NDXLocal string
}

// FindLayout returns the layout of the nearest project at or above dir, looking no higher than top.
// Where there is none, top is the project.
func FindLayout(dir, top string) Layout {
	for ; len(dir) > len(top); dir = filepath.Dir(dir) {
		if isDir(dir, ".ndx") || isDir(dir, ".rex") || isDir(dir, ".hench") {
			return LayoutAt(dir)
		}
	}
	return LayoutAt(top)
}

// LayoutAt returns the layout of the project at root.
// If the project has a .ndx folder, the backlog and all settings are in there, as n-dx expects.
func LayoutAt(root string) Layout {
	if isDir(root, ".ndx") {
		return Layout{Root: root, Rex: ".ndx/rex", Hench: ".ndx/hench", NDXShared: ".ndx/config.json", NDXLocal: ".ndx/config.local.json"}
	}
	return Layout{Root: root, Rex: ".rex", Hench: ".hench", NDXShared: ".n-dx.json", NDXLocal: ".n-dx.local.json"}
}

// Config is the path of the project's settings file, which is meant to be committed.
func (l Layout) Config() string { return l.Hench + "/config.json" }

// Local is the path of the settings file for this machine, which takes the private settings.
func (l Layout) Local() string { return l.Hench + "/config.local.json" }

// LocalFiles lists the settings files that may hold keys, and that git must not see.
func (l Layout) LocalFiles() []string { return []string{l.NDXLocal, l.Local()} }

// Files lists the project's settings files. A later one overrides an earlier one.
func (l Layout) Files() []string { return []string{l.Config(), l.NDXShared, l.NDXLocal, l.Local()} }

// isOwn reports whether a settings file is one of hench's, which have the hench.* keys at their top level.
func (l Layout) isOwn(name string) bool { return name == l.Config() || name == l.Local() }

// Templates is the path of the file of saved templates.
func (l Layout) Templates() string { return l.Hench + "/templates.json" }

// Runs is the folder of links to the attempts' records.
func (l Layout) Runs() string { return l.Hench + "/runs" }

// Abs turns one of the layout's paths into one for the file system.
func (l Layout) Abs(path string) string { return filepath.Join(l.Root, filepath.FromSlash(path)) }

func isDir(dir, name string) bool {
	info, err := os.Stat(filepath.Join(dir, name))
	return err == nil && info.IsDir()
}
