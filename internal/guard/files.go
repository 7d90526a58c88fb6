package guard

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Access is what is to be done with a path.
type Access int

// The kinds of Access.
const (
	Read      Access = iota
	Write            // the file or folder itself
	WriteTree        // and all that is below it
)

// Files applies a policy's rules for paths. It is safe for concurrent use.
type Files struct {
	policy        Policy
	root, project string   // absolute, and free of links
	writable      []string // the same
	protected     []string // absolute, both as given and with links followed
	blocked       []string // globs in lower case
}

// Files resolves the policy's paths.
func (p Policy) Files() (*Files, error) {
	var failure error
	resolve := func(name string) string {
		file, err := filepath.Abs(name)
		if err == nil {
			file, err = follow(file)
		}
		if err != nil && failure == nil {
			failure = fmt.Errorf("resolve %q: %w", name, err)
		}
		return file
	}
	f := &Files{policy: p, root: resolve(p.Root), project: resolve(cmp.Or(p.Project, p.Root))}
	for _, name := range slices.Concat(p.Writable, []string{os.TempDir(), "/tmp", "/var/tmp"}) {
		f.writable = append(f.writable, resolve(name))
	}
	for _, name := range p.Protected {
		file := filepath.Clean(absolute(f.project, name))
		f.protected = append(f.protected, file, resolve(file))
	}
	for _, glob := range p.Blocked {
		if !doublestar.ValidatePattern(glob) {
			return nil, fmt.Errorf("%q is not a valid glob\nCorrect it in hench.guard.blockedPaths", glob)
		}
		glob = strings.ToLower(strings.TrimPrefix(path.Clean(glob), "/"))
		f.blocked = append(f.blocked, glob, glob+"/**")
	}
	return f, failure
}

// Root returns Policy.Root with its links resolved.
func (f *Files) Root() string { return f.root }

// Project returns Policy.Project with its links resolved.
func (f *Files) Project() string { return f.project }

// Resolve returns the absolute path, free of links, that name stands for in dir, if the policy allows the access.
func (f *Files) Resolve(dir, name string, how Access) (string, error) {
	file, err := f.resolveAnywhere(dir, name, how)
	if err == nil && how != Read && !f.policy.AllowOutside && !f.isWritable(file) {
		return "", Deny("%q leads outside the checkout. Use a path inside %s or a temporary folder "+
			"(settings: hench.sandbox.allowWrite, hench.guard.allowOutside).", name, f.root)
	}
	return file, err
}

// resolveAnywhere is Resolve without the rule that keeps writes inside the checkout.
func (f *Files) resolveAnywhere(dir, name string, how Access) (string, error) {
	if strings.ContainsRune(name, 0) {
		return "", Deny("The path %q holds a NUL character.", name)
	}
	resolved, err := follow(absolute(dir, name))
	if err != nil {
		return "", fmt.Errorf("%q: %w", name, err)
	}
	if f.policy.ReadOnly && how != Read && within(resolved, f.root) {
		return "", Deny("%q may not be changed: this call only looks and runs tests. Put scratch files in %s.", name, os.TempDir())
	}
	for _, file := range []string{resolved, filepath.Clean(absolute(dir, name))} {
		if f.IsBlocked(file) {
			return "", Deny("%q is blocked, for reading and writing (setting: hench.guard.blockedPaths). Do without it.", name)
		}
		if how != Read {
			if err := f.checkProtected(name, file, how); err != nil {
				return "", err
			}
		}
	}
	return resolved, nil
}

func (f *Files) isWritable(file string) bool {
	return within(file, f.root) || slices.ContainsFunc(f.writable, func(dir string) bool { return within(file, dir) })
}

// checkProtected denies a change to a protected path. It ignores letter case, as some file systems do.
func (f *Files) checkProtected(name, file string, how Access) error {
	for _, protected := range f.protected {
		if within(strings.ToLower(file), strings.ToLower(protected)) {
			return Deny("%q may be read but not changed, since %s is protected (setting: hench.guard.protectedPaths). "+
				"The backlog changes only through its own tools, and git's files only through git.", name, f.Show(protected))
		}
		if how == WriteTree && within(strings.ToLower(protected), strings.ToLower(file)) && exists(protected) {
			return Deny("%q holds %s, which is protected (setting: hench.guard.protectedPaths). "+
				"Name the files or subfolders to change.", name, f.Show(protected))
		}
	}
	return nil
}

// IsBlocked reports whether an absolute path matches a blocked glob.
// A path outside the project's folder is matched from the root of the checkout.
func (f *Files) IsBlocked(file string) bool {
	if len(f.blocked) == 0 {
		return false
	}
	from := f.project
	if !within(file, from) {
		from = f.root
	}
	name := strings.ToLower(filepath.ToSlash(relative(file, from)))
	return slices.ContainsFunc(f.blocked, func(glob string) bool { return doublestar.MatchUnvalidated(glob, name) })
}

// Show formats an absolute path for the agent.
// A path inside the checkout is made relative to the project's folder.
func (f *Files) Show(file string) string {
	if name, err := filepath.Rel(f.project, file); err == nil && within(file, f.root) {
		file = name
	}
	return filepath.ToSlash(file)
}
