package agent

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"hench/internal/core"
	"hench/internal/proc"
)

// Program is an agent's program, with the user's choices for it. An adapter embeds it.
// For a program that is started for each call and prints JSON lines, the
// adapter adds only the arguments and the meaning of the events.
type Program struct {
	CLI     CLI
	Options Options
	Login   string // a sentence on how to log in or set a key
}

// NewProgram describes the program called name. install and login are sentences for the user.
func NewProgram(name string, opts Options, install, login string) Program {
	return Program{CLI: CLI{Name: name, Path: opts.Path, Install: install}, Options: opts, Login: login}
}

// Name implements Agent.
func (p Program) Name() string { return p.CLI.Name }

// Check implements Agent.
// It only looks for the program, since some take seconds to print a
// version, and a wrapper may treat any start as a call.
// A broken program fails its first call with a Permanent error.
func (p Program) Check(context.Context) error {
	program := p.CLI.program()
	if !proc.Installed(program) {
		return p.CLI.Unusable(fmt.Errorf("%q is not on PATH", program))
	}
	// On Windows a path may leave out the extension.
	if _, err := os.Stat(program); err != nil && filepath.IsAbs(program) && runtime.GOOS != "windows" {
		return p.CLI.Unusable(err)
	}
	return nil
}

// Now returns the time, from Options.Now if that is set.
func (p Program) Now() time.Time {
	if p.Options.Now == nil {
		return time.Now()
	}
	return p.Options.Now()
}

// Sort is Failure.Sort, with this program's advice on logging in.
func (p Program) Sort(f Failure) error {
	f.Login = p.Login
	return f.Sort(p.Now())
}

// Sets reports whether the user's arguments hold one of the flags, bare or as --flag=value.
func (p Program) Sets(flags ...string) bool {
	return slices.ContainsFunc(p.Options.Args, func(arg string) bool {
		name, _, _ := strings.Cut(arg, "=")
		return slices.Contains(flags, name)
	})
}

// Chooses reports whether the user's arguments give some flag this value.
func (p Program) Chooses(value string) bool {
	return slices.ContainsFunc(p.Options.Args, func(arg string) bool { return arg == value || strings.HasSuffix(arg, "="+value) })
}

// Arguments returns the user's arguments, followed by own and the request's model.
// It drops a model among the user's arguments, since some programs refuse two.
func (p Program) Arguments(req Request, own ...string) []string {
	if req.Model == "" {
		return slices.Concat(p.Options.Args, own)
	}
	var args []string
	for i := 0; i < len(p.Options.Args); i++ {
		arg := p.Options.Args[i]
		switch flag, _, hasValue := strings.Cut(arg, "="); {
		case flag != "-m" && flag != "--model":
			args = append(args, arg)
		case !hasValue:
			i++ // past the model's name
		}
	}
	return slices.Concat(args, own, []string{"--model", req.Model})
}

// Listen runs the program to its end, and gives each event to read.
func (p Program) Listen(ctx context.Context, req Request, args []string, read func(*Stream, gjson.Result)) *Stream {
	s := &Stream{program: p, req: req, commands: map[string]string{}}
	s.Reply.Usage = core.Usage{TokensPartial: true, CostPartial: true}
	_, s.total = splitSession(req.Session)

	s.err = p.CLI.Run(ctx, req, args, func(line []byte) bool {
		if event := gjson.ParseBytes(line); event.IsObject() && gjson.ValidBytes(line) {
			s.began = true
			read(s, event)
		}
		return s.ended && s.Reply.Result != nil && s.Failure == nil
	})
	s.Say("")
	s.Exit, _ = errors.AsType[*ExitError](s.err)
	return s
}

// TempFile makes a file for a program to read or replace during one call.
func TempFile(name string, content []byte) (path string, remove func(), err error) {
	dir, err := os.MkdirTemp("", "hench-")
	if err != nil {
		return "", nil, fmt.Errorf("make a folder for %s: %w", name, err)
	}
	path, remove = filepath.Join(dir, name), func() { _ = os.RemoveAll(dir) }
	if err := os.WriteFile(path, content, 0o600); err != nil {
		remove()
		return "", nil, fmt.Errorf("write the agent's %s: %w", name, err)
	}
	return path, remove, nil
}
