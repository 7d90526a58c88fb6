// Package sandbox decides where confined processes may write, and explains the writes that were denied.
// Package proc does the confining.
package sandbox

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// Spec is what a run needs to write, beyond what any run does.
type Spec struct {
	Workspace, GitDir, CommonDir string
	// UsersPython opens the user's Python environment. From a slot, an install would point that at the slot's code.
	UsersPython bool

	// AgentState holds absolute paths. A folder ends in a separator.
	AgentState []string

	// Extra is hench.sandbox.allowWrite. A path may start with ~ or be relative to Workspace.
	Extra []string

	system string // for a test of another than this one
}

// Writable lists the absolute paths at and below which a run may write.
// Only what exists can be allowed, so it makes the folders that are likely to be needed.
// No variable, cache or agent's state opens up the home folder or its private parts.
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

// makeFolder is best effort: what hench cannot make, an unconfined tool could not either.
func makeFolder(path string) { _ = os.MkdirAll(path, 0o700) }

// makeFile is best effort too, and leaves an existing file as it is.
func makeFile(path string) {
	makeFolder(filepath.Dir(path))
	if file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666); err == nil {
		_ = file.Close()
	}
}

// privatePaths are those that no variable may open up, with symlinks followed.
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
