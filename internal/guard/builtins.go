package guard

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
)

const (
	// builtins are the shell's commands that change its state or run other commands.
	builtins = "cd pushd popd eval trap source . read mapfile readarray shift set unset alias"
	shells   = "sh bash dash zsh ksh ash fish"
)

func (c *checker) builtin(name string, args []string) {
	switch name {
	case "cd", "pushd":
		c.changeFolder(cmp.Or(first(parseLeadingOptions(args, "").operands), first(c.variable("HOME"))))
	case "popd":
		c.changeFolder("-")
	case "eval":
		c.script(strings.Join(args, " "))
	case "trap":
		if operands := parseLeadingOptions(args, "").operands; len(operands) > 1 && operands[0] != "-" {
			c.subshell(func() { c.script(operands[0]) })
		}
	case "alias":
		for _, arg := range args {
			_, value, _ := strings.Cut(arg, "=")
			c.subshell(func() { c.script(value) })
		}
	case "source", ".":
		c.shellScript(args)
	case "read", "mapfile", "readarray":
		line := c.input.text
		if line == "" || strings.ContainsAny(line, " \n") {
			line = unknown
		}
		for _, variable := range parseOptions(args, "-d -n -N -p -u").operands {
			c.shell.vars[variable] = []string{line}
		}
	case "shift":
		c.shell.vars["@"] = rest(c.variable("@"))
		if len(args) > 0 && args[0] != "1" || len(c.shell.vars["@"]) == 0 {
			c.shell.vars["@"] = []string{unknown}
		}
	case "set":
		if i := slices.Index(args, "--"); i >= 0 {
			c.shell.vars["@"] = args[i+1:]
		}
	case "unset":
		for _, name := range args {
			delete(c.shell.vars, name)
			delete(c.functions, name)
		}
	}
}

// changeFolder follows a cd, which it assumes to succeed.
func (c *checker) changeFolder(target string) {
	before := c.shell.before
	if target == "-" {
		c.shell.dir = unknown
		if last := len(before) - 1; last >= 0 {
			c.shell.dir = before[last]
			c.shell.before = before[:last]
		}
		return
	}
	c.shell.before = append(slices.Clip(before), c.shell.dir)
	c.paths(Read, target)
	c.shell.dir = c.folder(target)
}

// folder returns the absolute path of a folder that is named relative to the shell's folder, or unknown.
func (c *checker) folder(name string) string {
	dir := filepath.Clean(absolute(c.shell.dir, name))
	if strings.HasPrefix(name, unknown) || !filepath.IsAbs(dir) {
		return unknown
	}
	return dir
}

// shellProgram checks what a new shell is told to run.
func (c *checker) shellProgram(args []string) {
	parsed := parseLeadingOptions(args, "-o -O --rcfile --init-file")
	c.subshell(func() {
		switch {
		case parsed.has("-n --version"):
		case parsed.has("-c"):
			c.shell.vars["0"] = []string{cmp.Or(first(rest(parsed.operands)), unknown)}
			c.shell.vars["@"] = rest(rest(parsed.operands))
			c.script(first(parsed.operands))
		case len(parsed.operands) > 0 && parsed.operands[0] != "-" && !parsed.has("-s"):
			c.shellScript(parsed.operands)
		default:
			c.scriptFromInput()
		}
	})
}

func (c *checker) shellScript(args []string) {
	switch name := first(args); name {
	case "/dev/stdin":
		c.scriptFromInput()
	case pipe:
		c.denyUnlisted("A script that another command prints cannot be checked. Run its commands directly.")
	default:
		c.paths(Read, name)
		c.projectScript(name, rest(args))
	}
}

func (c *checker) scriptFromInput() {
	input := c.input
	c.input = stream{}
	switch {
	case input.file != "":
		c.projectScript(input.file, nil)
	case input.text == unknown:
		c.shellScript([]string{pipe})
	default:
		c.script(input.text)
	}
}
