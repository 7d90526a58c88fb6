package main

import (
	"bytes"
	"context"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

//go:embed claude.sh
var standIn string

const (
	commandDeadline = time.Hour
	gitConfig       = "[user]\nname = Bench\nemail = bench@example.com\n[init]\ndefaultBranch = main\n"
)

// lab is a temp folder in which commands see none of the user's settings, keys or agents.
type lab struct {
	root   string
	rounds int
	keep   bool
}

// install makes the lab's HOME, and the one folder that is on its PATH.
func (l *lab) install() error {
	if err := writeFile(filepath.Join(l.root, "home", ".gitconfig"), gitConfig); err != nil {
		return err
	}
	if err := os.Mkdir(l.bin(""), 0o777); err != nil {
		return err
	}
	// Each program is linked alone, since its folder may also hold a real
	// claude.
	for _, name := range []string{"cat", "git", "mkdir", "rm", "sed", "sh", "sleep", "tr", "true", "wc"} {
		path, err := exec.LookPath(name)
		if err != nil {
			return err
		}
		if err := os.Symlink(path, l.bin(name)); err != nil {
			return err
		}
	}
	return os.WriteFile(l.bin("claude"), []byte(standIn), 0o777)
}

func (l *lab) build(ctx context.Context, program string) error {
	build := exec.CommandContext(ctx, "go", "build", "-o", l.bin(program), "hench/cmd/"+program)
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("build %s: %w\n%s", program, err, out)
	}
	return nil
}

func (l *lab) bin(name string) string { return filepath.Join(l.root, "bin", name) }

// discard removes a folder, unless -keep was given.
func (l *lab) discard(dir string) {
	if l.keep {
		return
	}
	if err := os.RemoveAll(dir); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
	}
}

// command is a program on the lab's PATH, and its arguments.
type command struct {
	args  []string
	env   []string // KEY=value, added to the lab's
	input string
}

func (l *lab) prepare(ctx context.Context, dir string, c command) *exec.Cmd {
	cmd := exec.CommandContext(ctx, l.bin(c.args[0]), c.args[1:]...)
	cmd.Dir = dir
	cmd.WaitDelay = time.Second
	cmd.Env = append([]string{
		"PATH=" + l.bin(""),
		"HOME=" + filepath.Join(l.root, "home"),
		"TMPDIR=" + l.root,
		"GIT_CONFIG_NOSYSTEM=1",
	}, c.env...)
	return cmd
}

// run returns a command's standard output, and how long it took from start to exit.
func (l *lab) run(ctx context.Context, dir string, c command) (string, time.Duration, error) {
	ctx, cancel := context.WithTimeout(ctx, commandDeadline)
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd := l.prepare(ctx, dir, c)
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	if c.input != "" {
		cmd.Stdin = strings.NewReader(c.input)
	}

	start := time.Now()
	err := cmd.Run()
	took := time.Since(start)
	if err != nil {
		return "", 0, fmt.Errorf("run %q: %w\n%s%s", c.args, err, &stderr, &stdout)
	}
	return strings.TrimSpace(stdout.String()), took, nil
}

// output runs a command that is not being timed.
func (l *lab) output(ctx context.Context, dir string, args ...string) (string, error) {
	out, _, err := l.run(ctx, dir, command{args: args})
	return out, err
}

// runAll runs commands in turn, up to the first that fails.
func (l *lab) runAll(ctx context.Context, dir string, commands ...[]string) error {
	for _, args := range commands {
		if _, err := l.output(ctx, dir, args...); err != nil {
			return err
		}
	}
	return nil
}

func writeFile(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(text), 0o666)
}
