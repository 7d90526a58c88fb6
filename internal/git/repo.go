// Package git is the only package that runs git.
// It uses the real program, so that users' hooks, signing, filters and config apply.
package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"hench/internal/proc"
)

// DefaultTimeout bounds one git command, with its hooks, signing or network traffic.
const DefaultTimeout = 10 * time.Minute

// ErrNoRepo says that a folder is in no git work tree.
var ErrNoRepo = errors.New("not a git repository")

// Repo is one checkout of a repository. Its paths are absolute.
type Repo struct {
	Root      string
	GitDir    string // the git folder of this checkout
	CommonDir string // the git folder that all checkouts share
	Timeout   time.Duration

	hooksDir string
	env      []string    // env, config, runner and finish are set only in a view
	config   []string    // settings as key=value, which override the repository's
	runner   proc.Runner // nil starts git directly
	finish   bool        // see proc.Command.Finish
}

// Open finds the checkout that holds dir.
func Open(ctx context.Context, dir string) (*Repo, error) {
	r := &Repo{Root: dir, Timeout: DefaultTimeout}
	out, err := r.exec(ctx, call{hooks: true, args: []string{
		"rev-parse", "--path-format=absolute", "--show-toplevel", "--git-dir", "--git-common-dir", "--git-path", "hooks",
	}})
	if _, ok := errors.AsType[*proc.StartError](err); ok {
		return nil, fmt.Errorf("%w\nInstall git 2.38 or later and put it on PATH", err)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNoRepo, err)
	}
	paths := split(out, "\n")
	if len(paths) != 4 {
		return nil, fmt.Errorf("cannot work in %q: hench needs git 2.38 or later, and a path with no line break", dir)
	}
	return &Repo{Root: paths[0], GitDir: paths[1], CommonDir: paths[2], hooksDir: paths[3], Timeout: DefaultTimeout}, nil
}

// Error is a git command that failed.
type Error struct {
	Command string
	Stderr  string
	Err     error
}

func (e *Error) Error() string {
	if _, exited := errors.AsType[*proc.ExitError](e.Err); exited && e.Stderr != "" {
		return fmt.Sprintf("git %s: %s", e.Command, e.Stderr)
	}
	if errors.Is(e.Err, proc.ErrTimeout) {
		return strings.TrimSpace(fmt.Sprintf("git %s timed out (--git-timeout)\n%s", e.Command, e.Stderr))
	}
	return strings.TrimSpace(fmt.Sprintf("git %s: %v\n%s", e.Command, e.Err, e.Stderr))
}

func (e *Error) Unwrap() error { return e.Err }

// lockPath matches the absolute path of a lock file in one of git's messages, whatever quotation marks the language has.
// A project's own file, such as Cargo.lock, is named by a relative path and does not match.
var lockPath = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^(?:[^\t\n].*)?[ \x{A0}'"„「\p{Pi}\p{Pf}](?:[A-Za-z]:)?/.*\.lock\b`)
})

// IsLocked reports whether git failed because another git holds one of its locks.
func IsLocked(err error) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && lockPath().MatchString(e.Stderr)
}

// exitedWithOne reports whether git exited with code 1, which many of its commands use for "no" or "nothing found".
func exitedWithOne(err error) bool {
	exit, ok := errors.AsType[*proc.ExitError](err)
	return ok && exit.Code == 1
}

// call is one git command.
type call struct {
	args   []string
	stdin  string
	env    []string
	quiet  bool        // all that git prints is a message
	hooks  bool        // git may run the repository's hooks, which an agent may have written
	runner proc.Runner // in place of the view's
	output io.Writer   // takes both streams, in place of the return value
}

func (r *Repo) exec(ctx context.Context, c call) (string, error) {
	args := []string{"git"}
	for _, setting := range r.config {
		args = append(args, "-c", setting)
	}
	if !c.hooks {
		args = append(args, "-c", "core.hooksPath="+os.DevNull)
	}
	var stdout strings.Builder
	stderr := cappedBuffer{limit: maxMessage}
	cmd := proc.Command{
		Args:    append(args, c.args...),
		Dir:     r.Root,
		Env:     slices.Concat([]string{"GIT_TERMINAL_PROMPT=0", "GCM_INTERACTIVE=never"}, r.env, c.env),
		Unset:   LocationVariables(),
		Stdout:  &stdout,
		Stderr:  &stderr,
		Timeout: r.Timeout,
		Finish:  r.finish,
	}
	if c.stdin != "" {
		cmd.Stdin = strings.NewReader(c.stdin)
	}
	if c.output != nil {
		cmd.Stdout = c.output
		cmd.Stderr = c.output
	}
	if c.quiet {
		cmd.Stdout = &stderr
	}
	if err := cmp.Or[proc.Runner](c.runner, r.runner, proc.Direct{}).Run(ctx, cmd); err != nil {
		return stdout.String(), &Error{Command: subcommand(c.args), Stderr: stderr.String(), Err: err}
	}
	return stdout.String(), nil
}

func subcommand(args []string) string {
	for args[0] == "-c" {
		args = args[2:]
	}
	return args[0]
}

// LocationVariables names the environment variables that would point git at
// another checkout, as they do when hench is started from a hook or an alias.
func LocationVariables() []string {
	return []string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX"}
}

func (r *Repo) run(ctx context.Context, args ...string) error {
	_, err := r.exec(ctx, call{args: args})
	return err
}

// text returns a command's output less its last line break.
func (r *Repo) text(ctx context.Context, args ...string) (string, error) {
	out, err := r.exec(ctx, call{args: args})
	return strings.TrimSuffix(out, "\n"), err
}

// split cuts output into the records that sep ends or separates.
func split(out, sep string) []string {
	if out == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(out, sep), sep)
}
