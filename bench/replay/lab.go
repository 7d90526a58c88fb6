package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const gitConfig = "[user]\nname = Replay\nemail = replay@example.com\n[safe]\ndirectory = *\n"

// lab is a scratch folder whose commands see the user's toolchains, and none of their settings.
type lab struct {
	root string
	repo string // the user's repo, which is only read
	keep bool
	env  []string
}

func newLab(ctx context.Context, repo string, keep bool) (*lab, error) {
	repo, err := filepath.Abs(repo)
	if err != nil {
		return nil, err
	}
	caches, err := toolchainEnv(ctx)
	if err != nil {
		return nil, err
	}
	root, err := os.MkdirTemp("", "replay-")
	if err != nil {
		return nil, err
	}
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		prefix, _, _ := strings.Cut(entry, "_")
		return prefix == "HENCH" || prefix == "XDG" || prefix == "GIT"
	})
	env = append(env, caches...)
	// hench gives its gates CI=true, so the reference's runs need it too.
	env = append(env, "HOME="+filepath.Join(root, "home"), "CI=true", "GIT_CONFIG_NOSYSTEM=1")
	return &lab{root: root, repo: repo, keep: keep, env: env}, writeFile(filepath.Join(root, "home", ".gitconfig"), gitConfig)
}

// toolchainEnv names the folders that toolchains would otherwise look for in HOME.
func toolchainEnv(ctx context.Context) ([]string, error) {
	home, err := os.UserHomeDir()
	if err != nil {
		return nil, err
	}
	var env []string
	for name, folder := range map[string]string{
		"CARGO_HOME": ".cargo", "RUSTUP_HOME": ".rustup", "PYENV_ROOT": ".pyenv",
		"PYTHONUSERBASE": ".local", "npm_config_cache": ".npm",
	} {
		if path := filepath.Join(home, folder); os.Getenv(name) == "" && exists(path) {
			env = append(env, name+"="+path)
		}
	}
	for _, name := range []string{"GOCACHE", "GOMODCACHE", "GOPATH", "GOENV"} {
		// A machine without Go has no such folders to keep.
		if value, err := (shell{}).output(ctx, "go", "env", name); err == nil {
			env = append(env, name+"="+strings.TrimSpace(value))
		}
	}
	return env, nil
}

func (l *lab) shell(dir string) shell { return shell{dir: dir, env: l.env} }

// clone makes a clone in dir, with nothing checked out.
func (l *lab) clone(ctx context.Context, dir string) (shell, error) {
	_, err := l.shell(l.root).git(ctx, "clone", "--quiet", "--shared", "--no-checkout", l.repo, dir)
	return l.shell(dir), err
}

// setUp is a shell command that gives a checkout the repo's installed packages.
// It links each package, so that what a runner writes into node_modules stays in the checkout.
func (l *lab) setUp() string {
	packages := filepath.Join(l.repo, "node_modules")
	if !exists(packages) {
		return "true"
	}
	return fmt.Sprintf("mkdir -p node_modules && ln -sf %[1]s/* %[1]s/.bin node_modules/", quote(packages))
}

func (l *lab) remove(dir string) {
	if !l.keep {
		_ = os.RemoveAll(dir) // What stays is in the temporary folder, and affects no result.
	}
}

// shell runs programs in one folder.
type shell struct {
	dir string
	env []string
}

func (s shell) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = s.dir
	cmd.Env = s.env
	cmd.WaitDelay = 10 * time.Second
	stopAsGroup(cmd)
	return cmd
}

// output returns the standard output of a program that must succeed.
func (s shell) output(ctx context.Context, program string, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := s.command(ctx, program, args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s %s: %w\n%s", program, strings.Join(args, " "), err, &stderr)
	}
	return string(out), nil
}

// try runs a program that may fail, and returns all that it printed.
func (s shell) try(ctx context.Context, limit time.Duration, program string, args ...string) (passed bool, log string, err error) {
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	out, err := s.command(limited, program, args...).CombinedOutput()
	if ctx.Err() != nil {
		return false, "", ctx.Err()
	}
	if _, failed := errors.AsType[*exec.ExitError](err); failed || limited.Err() != nil {
		return false, fmt.Sprintf("%s\n%v\n", out, err), nil
	}
	return err == nil, string(out), err
}

func (s shell) git(ctx context.Context, args ...string) (string, error) {
	return s.output(ctx, "git", args...)
}

func quote(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func writeFile(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(text), 0o666)
}
