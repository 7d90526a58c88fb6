package git

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"hench/internal/proc"
)

// Hook is one run of one of git's hooks.
type Hook struct {
	Name   string
	Args   []string
	Env    []string
	Output io.Writer
}

// HasHook reports, without starting a process, whether git would run anything for a hook.
func (r *Repo) HasHook(name string, config Config) bool {
	info, err := os.Stat(filepath.Join(r.hooksDir, name))
	runnable := err == nil && (info.Mode()&0o111 != 0 || runtime.GOOS == "windows")
	return runnable || slices.Contains(config.hookEvents, name)
}

// RunHook runs a hook as `git commit` would. A refusal is a *proc.ExitError.
func (r *Repo) RunHook(ctx context.Context, h Hook) error {
	_, err := r.exec(ctx, call{
		args:   append([]string{"hook", "run", "--ignore-missing", h.Name, "--"}, h.Args...),
		env:    slices.Concat([]string{"GIT_EDITOR=:", "GIT_INDEX_FILE=" + filepath.Join(r.GitDir, "index")}, r.authorVariables(ctx), h.Env),
		hooks:  true,
		output: h.Output,
	})
	return err
}

// authorVariables are those that `git commit` sets for its hooks.
func (r *Repo) authorVariables(ctx context.Context) []string {
	ident, err := r.text(ctx, "var", "GIT_AUTHOR_IDENT")
	if err != nil { // a run checks the identity before it commits
		return nil
	}
	name, rest, _ := strings.Cut(strings.TrimSpace(ident), " <")
	email, date, _ := strings.Cut(rest, "> ")
	return []string{"GIT_AUTHOR_NAME=" + name, "GIT_AUTHOR_EMAIL=" + email, "GIT_AUTHOR_DATE=@" + date}
}

// RunPrePush runs the pre-push hook as a push of one branch would.
// It runs the hook directly, since git's own environment may hold a token that the hook must not see.
func (r *Repo) RunPrePush(ctx context.Context, runner proc.Runner, remote, url string, swap Swap) error {
	const name = "pre-push"
	from := cmp.Or(string(swap.From), strings.Repeat("0", len(swap.To)))
	output := cappedBuffer{limit: maxMessage}
	err := runner.Run(ctx, proc.Command{
		// Git too leaves it to a shell to run a script that names no interpreter.
		Args: []string{"sh", "-c", `"$0" "$@"`, filepath.Join(r.hooksDir, name), remote, url},
		Dir:  r.Root, Unset: LocationVariables(), Timeout: r.Timeout, Stdout: &output, Stderr: &output,
		Stdin: strings.NewReader(fmt.Sprintf("%s %[1]s %s %s\n", swap.To, swap.Ref, from)),
	})
	if err != nil {
		return fmt.Errorf("the pre-push hook %w\n%s", err, output.String())
	}
	return nil
}
