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

	"github.com/tidwall/gjson"

	"hench/internal/core"
	"hench/internal/proc"
)

// Program is most of an Agent that is started for each call and prints its events as JSON lines.
// An adapter embeds it, and adds the arguments and the meaning of the events.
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

// Check implements Agent. It only looks for the program: some take seconds to print a version,
// and a wrapper may take any start for a call. One that is broken fails its first call for good.
func (p Program) Check(context.Context) error {
	program := p.CLI.program()
	if !proc.Installed(program) {
		return p.CLI.unusable(fmt.Errorf("%q is not on PATH", program))
	}
	// On Windows a path may leave out the extension.
	if _, err := os.Stat(program); err != nil && filepath.IsAbs(program) && runtime.GOOS != "windows" {
		return p.CLI.unusable(err)
	}
	return nil
}

// Sets reports whether the user's arguments hold one of the flags.
func (p Program) Sets(flags ...string) bool { return HasFlag(p.Options.Args, flags...) }

// Chooses reports whether the user's arguments give some flag this value.
func (p Program) Chooses(value string) bool {
	return slices.ContainsFunc(p.Options.Args, func(arg string) bool { return arg == value || strings.HasSuffix(arg, "="+value) })
}

// Arguments returns the user's arguments, own, and the model of req.
// That replaces a model among the user's, since some programs refuse two.
func (p Program) Arguments(req Request, own ...string) []string {
	if req.Model == "" {
		return slices.Concat(p.Options.Args, own)
	}
	var args []string
	for i := 0; i < len(p.Options.Args); i++ {
		if arg := p.Options.Args[i]; !HasFlag([]string{arg}, "-m", "--model") {
			args = append(args, arg)
		} else if !strings.Contains(arg, "=") {
			i++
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

// First returns the value at the first of the paths that exists.
func First(object gjson.Result, paths ...string) gjson.Result {
	for _, path := range paths {
		if value := object.Get(path); value.Exists() {
			return value
		}
	}
	return gjson.Result{}
}

// TextOf returns the text of a message's content, which is a string or a list of blocks.
func TextOf(content gjson.Result) string {
	var text strings.Builder
	for _, block := range content.Array() { // a string is a list of itself
		if block.IsObject() {
			block = block.Get("text")
		}
		text.WriteString(block.Str)
	}
	return text.String()
}

// TokensOf reads usage in any of the usual spellings, and reports whether there was any.
func TokensOf(usage gjson.Result) (core.Tokens, bool) {
	count := func(paths ...string) int64 { return max(0, First(usage, paths...).Int()) }
	tokens := core.Tokens{
		Input:  count("inputTokens", "input_tokens", "input"),
		Output: count("outputTokens", "output_tokens", "output"),
		CacheRead: count("cacheReadTokens", "cache_read_tokens", "cache_read_input_tokens",
			"cached_input_tokens", "cacheRead", "cached"),
		CacheWrite: count("cacheWriteTokens", "cache_write_tokens", "cache_write_input_tokens", "cacheWrite",
			"cacheCreationTokens", "cache_creation_tokens", "cache_creation_input_tokens"),
	}
	return tokens, tokens != core.Tokens{}
}

// CacheApart mends a count whose input includes the cached tokens.
func CacheApart(tokens core.Tokens) core.Tokens {
	tokens.Input = max(0, tokens.Input-tokens.CacheRead-tokens.CacheWrite)
	return tokens
}
