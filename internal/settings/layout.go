// Package settings says where a project keeps its files, and what its settings are.
package settings

import (
	"os"
	"path/filepath"
)

// Layout is where a project keeps its files. All but Root are from Root, with slashes.
type Layout struct {
	Root   string
	Rex    string // the backlog's folder
	Hench  string // hench's own folder
	Shared string // settings that travel with the repo
	Local  string // settings for this machine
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

// LayoutAt returns the layout of the project at root. As in n-dx, a .ndx folder moves everything.
func LayoutAt(root string) Layout {
	if isDir(root, ".ndx") {
		return Layout{Root: root, Rex: ".ndx/rex", Hench: ".ndx/hench", Shared: ".ndx/config.json", Local: ".ndx/config.local.json"}
	}
	return Layout{Root: root, Rex: ".rex", Hench: ".hench", Shared: ".n-dx.json", Local: ".n-dx.local.json"}
}

// Config is the path of hench's own settings file.
func (l Layout) Config() string { return l.Hench + "/config.json" }

// Files lists the project's settings files, the one that wins last.
func (l Layout) Files() []string { return []string{l.Config(), l.Shared, l.Local} }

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
