// Package sandbox decides where confined processes may write, and explains the writes that were denied.
// Package proc does the confining.
//
// The sandbox guards against accidents.
// The network stays open, and a service outside the run, such as Docker's daemon, writes what it is asked to.
package sandbox

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// Spec lists the paths that one run needs to write, besides those that every run does.
type Spec struct {
	Workspace, GitDir, CommonDir string
	// UsersPython makes the user's Python environment writable.
	// It is off for a slot, where an install would point that environment at the slot's code.
	UsersPython bool

	// AgentState holds absolute paths. A folder ends in a separator.
	AgentState []string

	// Extra is hench.sandbox.allowWrite. A path may start with ~ or be relative to Workspace.
	Extra []string

	system string // for a test of another than this one
}

// Writable lists the absolute paths at and below which a run may write.
// Landlock can allow only paths that exist, so Writable makes the folders that are likely to be needed.
// It drops any variable, cache or agent's state that would expose the home folder or its private parts.
func Writable(spec Spec) []string {
	home, _ := os.UserHomeDir()
	paths := []string{spec.Workspace, spec.GitDir, spec.CommonDir, "/tmp"}

	places := []place{{path: os.Getenv("TMPDIR"), make: makeFolder}, {path: "/var/tmp"}} // SQLite's choice, with no TMPDIR
	for _, state := range spec.AgentState {
		p := place{path: state}
		if strings.HasSuffix(state, separator) {
			p.make = makeFolder
		}
		places = append(places, p)
	}
	if spec.UsersPython {
		variables := newCacheList(spec.Workspace)
		places = append(places, place{path: variables.variable("VIRTUAL_ENV", "")}, place{path: variables.variable("UV_PROJECT_ENVIRONMENT", "")})
	}
	private := privatePaths(home)
	for _, p := range append(places, caches(spec.Workspace, cmp.Or(spec.system, runtime.GOOS))...) {
		if !filepath.IsAbs(p.path) || exposes(p.path, private) {
			continue
		}
		if p.make != nil {
			p.make(p.path)
		}
		paths = append(paths, p.path)
	}

	for _, extra := range spec.Extra {
		extra = expand(extra, home, spec.Workspace)
		if extra != "" {
			makeFolder(extra)
			paths = append(paths, extra)
		}
	}

	writable := []string{} // nil would mean no confinement
	for _, path := range paths {
		if exists(path) {
			writable = append(writable, filepath.Clean(path))
		}
	}
	slices.Sort(writable)
	return slices.Compact(writable)
}

// place is a path to allow.
type place struct {
	path string
	make func(path string) // nil leaves a missing path missing
}

// makeFolder makes a folder and its parents.
// It ignores a failure, since an unconfined tool could not make the folder either.
func makeFolder(path string) { _ = os.MkdirAll(path, 0o700) }

// makeFile makes an empty file if there is none. It ignores a failure, as makeFolder does.
func makeFile(path string) {
	makeFolder(filepath.Dir(path))
	if file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666); err == nil {
		_ = file.Close()
	}
}

// privatePaths lists the paths that no variable may make writable, with symlinks followed.
func privatePaths(home string) []string {
	private := []string{separator}
	if home == "" {
		return private
	}
	for _, name := range []string{".", ".config", ".local/bin", ".ssh"} {
		private = append(private, resolve(filepath.Join(home, name)))
	}
	if config := os.Getenv("XDG_CONFIG_HOME"); filepath.IsAbs(config) {
		private = append(private, resolve(config))
	}
	return private
}

func exposes(path string, private []string) bool {
	path = resolve(path)
	return slices.ContainsFunc(private, func(p string) bool { return within(p, path) })
}
