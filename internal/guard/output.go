package guard

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// printedBy predicts what a command prints, or returns unknown.
// The prediction lets the guard check a path or a program that comes from a substitution or a pipe.
func (c *checker) printedBy(program string, args []string) string {
	operands := parseOptions(args, "").operands
	switch program {
	case "echo":
		return strings.Join(parseLeadingOptions(args, "").operands, " ")
	case "pwd":
		return c.shell.dir
	case "date", "seq", "nproc", "wc":
		return someNumber
	case "mktemp":
		parsed := parseOptions(args, "-p -t --suffix")
		if template := first(parsed.operands); template != "" && !parsed.has("-p --tmpdir") {
			return template
		}
		return filepath.Join(cmp.Or(first(parsed.values("-p --tmpdir")), os.TempDir()), "tmp.XXXXXX")
	case "which", "command":
		return cmp.Or(first(operands), unknown)
	case "dirname":
		if name := first(operands); !strings.HasPrefix(name, unknown) {
			return path.Dir(name)
		}
	case "basename":
		if name := path.Base(first(operands)); isKnown(name) {
			return strings.TrimSuffix(name, first(rest(operands)))
		}
		return someFileIn(".")
	case "realpath", "readlink":
		if name := first(operands); !strings.HasPrefix(name, unknown) {
			return absolute(c.shell.dir, name)
		}
	case "find":
		starts, _ := findStarts(args)
		return c.someFileAmong(starts)
	case "ls":
		return c.someFileAmong(operands)
	case "grep", "rg", "fd", "ag":
		if parsed := parseOptions(args, grepOptions); program == "fd" || parsed.has("-l -L --files --files-with-matches") {
			return c.someFileAmong(afterScript(parsed, grepPatternOptions))
		}
		return cmp.Or(c.input.text, unknown)
	case "sort", "uniq", "head", "tail", "cat":
		if len(parseOptions(args, "-n -k").operands) == 0 {
			return cmp.Or(c.input.text, unknown)
		}
	case "git":
		switch {
		case anyOf(args, "--show-toplevel") && within(c.shell.dir, c.files.root):
			return c.files.root
		case anyOf(args, "ls-files --name-only -l"):
			return someFileIn(".")
		}
	case "opam", "pyenv", "rbenv", "nodenv", "fnm", "mise", "direnv", "conda", "micromamba", "brew", "luarocks":
		if anyOf(operands, "env init activate export hook shellenv path") {
			return ":" // lines for eval that only set variables
		}
	}
	return unknown
}

// someFileAmong returns a placeholder for any file that a search of these places finds.
func (c *checker) someFileAmong(places []string) string {
	for _, place := range places {
		if !filepath.IsLocal(place) || strings.HasPrefix(place, unknown) {
			return someFileIn(place)
		}
	}
	if len(places) == 1 {
		return someFileIn(places[0])
	}
	return someFileIn(".")
}
