package guard

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
)

const (
	separator = string(filepath.Separator)
	maxLinks  = 40
)

func relative(file, dir string) string {
	if file == dir {
		return "."
	}
	return strings.TrimPrefix(file, strings.TrimSuffix(dir, separator)+separator)
}

func within(file, dir string) bool { return !filepath.IsAbs(relative(file, dir)) }

// absolute joins a relative name to the folder from.
// It does not clean the result, since link/.. is not the folder that holds the link.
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
