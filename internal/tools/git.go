package tools

import (
	"path"
	"slices"
	"strings"
)

const (
	// gitLookers are the subcommands that change nothing.
	gitLookers = "status diff log show blame grep ls-files ls-tree rev-parse rev-list cat-file merge-base describe shortlog"
	// gitEscapes are options that write a file of the caller's choice, or run a program of it.
	gitEscapes = "--output --output-directory --exec --extcmd --upload-pack --receive-pack --open-files-in-pager " +
		"--config --pathspec-from-file --unsafe-paths"
)

// git checks a git command, from either tool.
func (c checker) git(args []string, dir string) error {
	rest, dir, err := c.gitGlobals(args[1:], dir)
	if err != nil {
		return err
	}
	if err := c.checkListed(slices.Concat(args[:1], rest), dir); err != nil || len(rest) == 0 {
		return err
	}
	subcommand := rest[0]
	if !isKnown(subcommand) {
		return refuse("git's subcommand must be a fixed word. Write it out.")
	}
	if c.paths.readOnly && !oneOf(subcommand, gitLookers) && !slices.Equal(rest, []string{"branch", "--show-current"}) {
		return refuse("git %s may not be run: a review only looks. Use one of: %s.", subcommand, gitLookers)
	}
	valued, escapes := gitOptions(subcommand)
	parsed := parseOptions(rest[1:], valued)
	for _, o := range parsed.options {
		if isOption(o.name, gitEscapes+" "+escapes) {
			return refuse("git's option %s is not allowed, since it names a file to write or a program to run. Leave it out.", o.name)
		}
	}
	return c.gitFiles(subcommand, parsed, dir)
}

// gitGlobals takes off the options before the subcommand, and follows -C.
func (c checker) gitGlobals(args []string, dir string) (rest []string, in string, err error) {
	for len(args) > 0 && strings.HasPrefix(args[0], "-") && args[0] != "--version" {
		switch {
		case args[0] == "-C" && len(args) > 1:
			if dir, err = c.path(dir, args[1], read); err != nil {
				return nil, "", err
			}
			args = args[2:]
		case oneOf(args[0], "-P --no-pager --no-optional-locks --literal-pathspecs"):
			args = args[1:]
		default:
			return nil, "", refuse("git's option %q is not allowed, since it can change what git runs or where. Start with the subcommand.", args[0])
		}
	}
	return args, dir, nil
}

// gitOptions lists a subcommand's options whose value could pass for something else,
// and its short forms of gitEscapes.
func gitOptions(subcommand string) (valued, escapes string) {
	switch subcommand {
	case "commit", "stash", "tag", "merge":
		return "-m --message", ""
	case "log", "show", "diff":
		return "-G -S --grep", ""
	case "restore":
		return "-s --source", ""
	case "clean":
		return "-e --exclude", ""
	case "grep":
		return "-e", "-O"
	case "rebase", "difftool":
		return "", "-x"
	case "clone":
		return "", "-c -u"
	case "archive", "format-patch":
		return "", "-o"
	}
	return "", ""
}

func (c checker) gitFiles(subcommand string, parsed arguments, dir string) error {
	specs := parsed.operands
	switch subcommand {
	case "mv":
		return c.transfer("mv", slices.Concat([]string{"--"}, specs), dir)
	case "config":
		if parsed.has("--get --get-all --get-regexp") || len(specs) > 0 && oneOf(specs[0], "get list") ||
			len(specs) < 2 && !parsed.has("-e --edit --unset --unset-all --remove-section") {
			return nil
		}
		return refuse("git's configuration may be read but not changed. Do without the change.")
	case "restore":
		if parsed.has("-S --staged") && !parsed.has("-W --worktree") {
			return nil
		}
	case "clean":
		if len(specs) == 0 {
			specs = []string{"."}
		}
	case "rm", "checkout":
	case "diff", "blame", "grep", "log", "show":
		return c.printed(dir, specs)
	default:
		return nil
	}
	for _, spec := range specs {
		if strings.HasPrefix(spec, ":") {
			return refuse("The files of the pathspec %q cannot be checked. Give plain paths.", spec)
		}
		// git's wildcards reach into every folder below.
		if i := strings.IndexAny(spec, `*?[\`); i >= 0 && isKnown(spec) && !exists(absolute(dir, spec)) {
			spec = path.Dir(spec[:i])
		}
		if err := c.files(dir, writeTree, spec); err != nil {
			return err
		}
	}
	return nil
}
