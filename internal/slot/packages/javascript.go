package packages

import (
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v3"
	"golang.org/x/mod/semver"
)

// nodeDigest sums what decides the packages of the project or workspace in dir. Scripts and settings do not.
func nodeDigest(dir string) string {
	const fields = "[dependencies,devDependencies,optionalDependencies,peerDependencies," +
		"overrides,resolutions,workspaces,pnpm,packageManager]|@ugly"
	parts := []string{digestFiles(dir, append(glob(dir, "patches/*.patch"), "pnpm-workspace.yaml"))}
	for _, member := range members(dir) {
		manifest := gjson.ParseBytes(read(dir, member, "package.json"))
		parts = append(parts, member, manifest.Get(fields).Raw)
		if member != "." { // the package manager links a member by its name and its programs
			parts = append(parts, manifest.Get("[name,bin]|@ugly").Raw)
		}
	}
	return digestText(parts...)
}

// members lists "." and the members of the workspace in dir, as paths from dir.
func members(dir string) []string {
	found := []string{"."}
	var excluded []string
	for _, pattern := range workspacePatterns(dir) {
		if negated, ok := strings.CutPrefix(pattern, "!"); ok {
			excluded = append(excluded, path.Clean(negated))
			continue
		}
		// A malformed pattern has no members.
		manifests, _ := doublestar.Glob(sourceFS{os.DirFS(dir)}, path.Join(pattern, "package.json"), doublestar.WithNoFollow())
		for _, manifest := range manifests {
			found = append(found, path.Dir(manifest))
		}
	}
	found = slices.DeleteFunc(found, func(member string) bool {
		return member != "." && slices.ContainsFunc(excluded, func(pattern string) bool { return doublestar.MatchUnvalidated(pattern, member) })
	})
	slices.Sort(found)
	return slices.Compact(found)
}

func workspacePatterns(dir string) []string {
	var pnpm struct {
		Packages []string `yaml:"packages"`
	}
	_ = yaml.Unmarshal(read(dir, "pnpm-workspace.yaml"), &pnpm) // pnpm reports a malformed file
	patterns := pnpm.Packages
	list := gjson.GetBytes(read(dir, "package.json"), "workspaces")
	if list.IsObject() {
		list = list.Get("packages")
	}
	for _, pattern := range list.Array() {
		patterns = append(patterns, pattern.Str)
	}
	return patterns
}

// sourceFS keeps a glob out of packages, build output and hidden folders.
type sourceFS struct{ fs.FS }

func (s sourceFS) ReadDir(name string) ([]fs.DirEntry, error) {
	entries, err := fs.ReadDir(s.FS, name)
	return slices.DeleteFunc(entries, func(entry fs.DirEntry) bool {
		return entry.Name() == nodeModules || entry.Name() == "dist" || strings.HasPrefix(entry.Name(), ".")
	}), err
}

// nodeSatisfied checks each direct dependency, and each package of npm's lockfile.
func nodeSatisfied(wanted, installed string) bool {
	for _, member := range members(wanted) {
		manifest := gjson.ParseBytes(read(wanted, member, "package.json"))
		for _, field := range []string{"dependencies", "devDependencies"} {
			for name, versions := range manifest.Get(field).Map() {
				if !hasDependency(installed, member, name, versions.Str) {
					return false
				}
			}
		}
	}

	// npm notes what it installed in a lockfile of the same shape.
	noted := gjson.GetBytes(read(installed, nodeModules, ".package-lock.json"), "packages").Map()
	if len(noted) == 0 {
		return true
	}
	for folder, locked := range gjson.GetBytes(read(wanted, "package-lock.json"), "packages").Map() {
		entry, present := noted[folder]
		mayBeAbsent := locked.Get("optional").Bool() || locked.Get("devOptional").Bool()
		if !strings.Contains(folder, nodeModules) || !present && mayBeAbsent {
			continue
		}
		if !present || entry.Get("version").Str != locked.Get("version").Str {
			return false
		}
	}
	return true
}

// hasDependency reports whether a workspace member can resolve a package, in a version no lower than the start of its range.
func hasDependency(dir, member, name, versions string) bool {
	for _, above := range upward(member) {
		if folder := join(dir, above, nodeModules, name); exists(folder) {
			have := "v" + gjson.GetBytes(read(folder, "package.json"), "version").Str
			least := "v" + strings.TrimLeft(versions, "^~>=")
			return !semver.IsValid(have) || semver.Compare(have, least) >= 0 // any version is above an invalid one
		}
	}
	return false
}
