package git

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"hench/internal/proc"
)

// Hook is one run of one of git's hooks.
type Hook struct {
	Name   string
	Args   []string
	Env    []string
	Runner proc.Runner
	Output io.Writer
}

// HooksDir is where the checkout's hooks are.
func (r *Repo) HooksDir() string { return r.hooksDir }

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
		env:    append([]string{"GIT_EDITOR=:", "GIT_INDEX_FILE=" + filepath.Join(r.GitDir, "index")}, h.Env...),
		runner: h.Runner,
		output: h.Output,
	})
	return err
}

// Config is the part of git's configuration that hench acts on.
type Config struct {
	Sign       bool // the user signs commits
	hookEvents []string
}

// Config reads git's configuration.
func (r *Repo) Config(ctx context.Context) (Config, error) {
	out, err := r.exec(ctx, call{args: []string{"config", "-z", "--get-regexp", `^(commit\.gpgsign|hook\..*\.event)$`}})
	if err != nil && !saidNo(err) {
		return Config{}, err
	}
	var config Config
	for _, record := range split(out, "\x00") {
		key, value, hasValue := strings.Cut(record, "\n")
		if key == "commit.gpgsign" {
			config.Sign = !hasValue || !slices.Contains([]string{"", "0", "false", "no", "off"}, strings.ToLower(value))
		} else {
			config.hookEvents = append(config.hookEvents, value)
		}
	}
	return config, nil
}

// HasIdentity reports whether the user has told git who they are.
func (r *Repo) HasIdentity(ctx context.Context) bool {
	known := func(role string) bool {
		return r.run(ctx, "-c", "user.useConfigOnly="+strconv.FormatBool(os.Getenv("EMAIL") == ""), "var", role) == nil
	}
	return known("GIT_AUTHOR_IDENT") && known("GIT_COMMITTER_IDENT")
}
