package proc

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// program is a Command whose path, folder and environment are resolved.
type program struct {
	path string
	dir  string // absolute
	args []string
	env  []string

	finish  bool
	hidden  string
	visible []string
}

func resolve(cmd Command) (program, error) {
	if len(cmd.Args) == 0 {
		return program{}, &StartError{Err: errors.New("no program given")}
	}
	dir, err := filepath.Abs(cmd.Dir)
	if err != nil {
		return program{}, &StartError{Program: cmd.Args[0], Err: err}
	}
	env := environment(cmd, dir)
	path, err := lookPath(cmd.Args[0], env)
	if err != nil {
		return program{}, &StartError{Program: cmd.Args[0], Err: err}
	}
	return program{
		path: path, dir: dir, args: cmd.Args, env: env,
		finish: cmd.Finish, hidden: cmd.Hidden, visible: cmd.Visible,
	}, nil
}

func (p program) startError(err error) error {
	// The system reports a missing folder just as it does a missing program.
	if _, dirErr := os.Stat(p.dir); dirErr != nil {
		err = fmt.Errorf("enter its folder: %w", dirErr)
	}
	return &StartError{Program: p.args[0], Err: err}
}

// environment returns the command's environment.
// It lists each variable once, since programs disagree on which of two counts.
func environment(cmd Command, dir string) []string {
	env := os.Environ()
	unset := func(name string) {
		env = slices.DeleteFunc(env, func(entry string) bool { return defines(entry, name) })
	}
	for _, name := range cmd.Unset {
		unset(name)
	}
	for _, entry := range slices.Concat(cmd.Env, []string{"PWD=" + dir}) {
		name, _, _ := strings.Cut(entry, "=")
		unset(name)
		env = append(env, entry)
	}
	return env
}

func defines(entry, name string) bool {
	if len(entry) <= len(name) || entry[len(name)] != '=' {
		return false
	}
	if runtime.GOOS == "windows" {
		return strings.EqualFold(entry[:len(name)], name)
	}
	return entry[:len(name)] == name
}

// lookPath searches the PATH of env, which need not be hench's own.
// It skips relative entries, so that a checkout cannot stand in for a program.
func lookPath(name string, env []string) (string, error) {
	if filepath.Base(name) != name {
		return name, nil
	}
	var search string
	if i := slices.IndexFunc(env, func(entry string) bool { return defines(entry, "PATH") }); i >= 0 {
		search = env[i][len("PATH="):]
	}
	for _, dir := range filepath.SplitList(search) {
		if !filepath.IsAbs(dir) {
			continue
		}
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
			return path, nil
		}
	}
	return "", exec.ErrNotFound
}

// Installed reports whether a program is on PATH.
func Installed(name string) bool {
	_, err := lookPath(name, os.Environ())
	return err == nil
}
