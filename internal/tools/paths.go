package tools

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

const (
	separator = string(filepath.Separator)
	maxLinks  = 40
)

// paths decides which files the tools may touch.
// Its checks explain a refusal; root holds even if a link appears after a check.
type paths struct {
	dir       string // absolute, and free of links
	root      *os.Root
	protected []string // absolute, both as given and with links followed
	blocked   []string // globs in lower case
	readOnly  bool
}

// access is what is to be done with a path.
type access int

const (
	read      access = iota
	write            // the file or folder itself
	writeTree        // and all that is below it
)

func openPaths(config Config) (*paths, error) {
	dir, err := filepath.Abs(config.Dir)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return nil, fmt.Errorf("open the project's folder: %w", err)
	}
	p := &paths{dir: dir, readOnly: config.ReadOnly}
	for _, glob := range config.Guard.Blocked {
		if !doublestar.ValidatePattern(glob) {
			return nil, fmt.Errorf("%q is not a valid glob\nCorrect it in hench.guard.blockedPaths", glob)
		}
		glob = strings.ToLower(strings.TrimPrefix(path.Clean(glob), "/"))
		p.blocked = append(p.blocked, glob, glob+"/**")
	}
	for _, name := range config.Guard.Protected {
		resolved, err := follow(absolute(dir, name))
		if err != nil {
			return nil, fmt.Errorf("protect %q: %w", name, err)
		}
		p.protected = append(p.protected, filepath.Clean(absolute(dir, name)), resolved)
	}
	top := dir
	if config.Guard.AllowOutside {
		top = filepath.VolumeName(dir) + separator
	}
	if p.root, err = os.OpenRoot(top); err != nil {
		return nil, fmt.Errorf("open the project's folder: %w", err)
	}
	return p, nil
}

// check returns the absolute path, free of links, that name stands for in the folder from.
func (p *paths) check(from, name string, how access) (string, error) {
	if strings.ContainsRune(name, 0) {
		return "", refuse("The path %q holds a NUL character.", name)
	}
	if p.readOnly && how != read {
		return "", refuse("%q may not be changed: a review only looks.", name)
	}
	resolved, err := follow(absolute(from, name))
	if err != nil {
		return "", fmt.Errorf("%q: %w", name, err)
	}
	if !within(resolved, p.root.Name()) {
		return "", refuse("%q leads outside the project. Use a path inside %s (setting: hench.guard.allowOutside).", name, p.dir)
	}
	for _, file := range []string{resolved, filepath.Clean(absolute(from, name))} {
		if p.isBlocked(file) {
			return "", refuseBlocked(name)
		}
		if how != read {
			if err := p.checkProtected(name, file, how); err != nil {
				return "", err
			}
		}
	}
	return resolved, nil
}

// checkProtected ignores letter case, as some file systems do.
func (p *paths) checkProtected(name, file string, how access) error {
	for _, protected := range p.protected {
		if within(strings.ToLower(file), strings.ToLower(protected)) {
			return refuse("%q may be read but not changed, since %s is protected (setting: hench.guard.protectedPaths). "+
				"The backlog changes only through the rex tools, and git's files only through git.", name, p.show(protected))
		}
		if how == writeTree && within(strings.ToLower(protected), strings.ToLower(file)) && exists(protected) {
			return refuse("%q holds %s, which is protected (setting: hench.guard.protectedPaths). "+
				"Name the files or subfolders to change.", name, p.show(protected))
		}
	}
	return nil
}

func (p *paths) isBlocked(file string) bool {
	if len(p.blocked) == 0 {
		return false
	}
	name := strings.ToLower(p.show(file))
	return slices.ContainsFunc(p.blocked, func(glob string) bool { return doublestar.MatchUnvalidated(glob, name) })
}

func refuseBlocked(name string) error {
	return refuse("%q is blocked, for reading and writing (setting: hench.guard.blockedPaths). Do without it.", name)
}

// show names an absolute path for the model: from the project's folder, where it is inside it.
func (p *paths) show(file string) string { return filepath.ToSlash(relative(file, p.dir)) }

// inRoot names an absolute path for the methods of root.
func (p *paths) inRoot(file string) string { return relative(file, p.root.Name()) }

func relative(file, dir string) string {
	if file == dir {
		return "."
	}
	return strings.TrimPrefix(file, strings.TrimSuffix(dir, separator)+separator)
}

func within(file, dir string) bool { return !filepath.IsAbs(relative(file, dir)) }

// absolute does not clean the path, since link/.. is not where the link is.
func absolute(from, name string) string {
	if filepath.IsAbs(name) {
		return filepath.FromSlash(name)
	}
	return from + separator + filepath.FromSlash(name)
}

// follow resolves the links in an absolute path.
// Unlike filepath.EvalSymlinks, it takes a path that does not exist yet, and a link to one.
func follow(file string) (string, error) {
	var done, rest string
	restart := func(file string) {
		volume := filepath.VolumeName(file)
		done, rest = volume+separator, file[len(volume):]
	}
	restart(file)
	for links := 0; rest != ""; {
		var part string
		part, rest, _ = strings.Cut(rest, separator)
		next := filepath.Join(done, part)
		target, err := os.Readlink(next)
		if err != nil {
			done = next
			continue
		}
		links++
		if links > maxLinks {
			return "", errors.New("too many levels of symbolic links")
		}
		restart(absolute(done, target) + separator + rest)
	}
	return done, nil
}

func exists(file string) bool {
	_, err := os.Lstat(file)
	return err == nil
}

func isFolder(file string) bool {
	info, err := os.Stat(file)
	return err == nil && info.IsDir()
}
