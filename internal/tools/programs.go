package tools

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

const (
	// harmless commands need no place on the list: they touch no file and start no program.
	harmless = ": true false test [ echo printf pwd cd sleep exit return break continue wait read set export unset"
	// transparent commands need none either, since the command that they run is checked.
	transparent = "env xargs timeout nice nohup time command"
	// maxNesting bounds commands that are run by commands.
	maxNesting = 8
)

// command checks one command, whose words are expanded.
func (c checker) command(args []string, dir string) (place, error) {
	name := args[0]
	if !isKnown(name) {
		return place{}, refuse("The name of a command must be a fixed word, with no variable, substitution or glob. Write it out.")
	}
	c.nesting++
	if c.nesting > maxNesting {
		return place{}, refuse("Too many commands run one another. Run the last one directly.")
	}
	program := strings.ToLower(path.Base(name))
	if program == "git" {
		return at(dir), c.git(args, dir)
	}
	if !oneOf(name, harmless) && !oneOf(name, transparent) && !slices.Contains(c.functions, name) {
		if err := c.checkListed(args, dir); err != nil {
			return place{}, err
		}
	}
	switch program {
	case "cd":
		return c.changeFolder(args[1:], dir)
	case "pushd", "popd":
		return at(unknown), nil
	case "eval":
		return c.script(strings.Join(args[1:], " "), c.shell, dir)
	case "sh", "dash", "bash", "zsh", "ksh":
		var err error
		if parsed := parseLeadingOptions(args[1:], "-o -O"); parsed.has("-c") && len(parsed.operands) > 0 {
			_, err = c.script(parsed.operands[0], shellNamed(program), dir)
		}
		return at(dir), err
	case "export", "unset", "readonly", "local", "read":
		if program == "unset" && parseOptions(args[1:], "").has("-f") {
			return place{}, refuse("A function may not be unset. Leave it defined.")
		}
		return at(dir), checkVariables(parseOptions(args[1:], "-d -p -t").operands...)
	case "printf":
		return at(dir), checkVariables(parseLeadingOptions(args[1:], "-v").values("-v")...)
	case "find":
		return at(dir), c.find(args[1:], dir)
	}
	if valued, wraps := wrapperOptions(program); wraps {
		return c.wrapper(program, args, parseLeadingOptions(args[1:], valued), dir)
	}
	return at(dir), c.namedFiles(program, args[1:], dir)
}

func (c checker) checkListed(args []string, dir string) error {
	if c.guard.AnyCommand {
		return nil
	}
	var forms []string
	for _, entry := range c.guard.Commands {
		start := strings.Fields(entry)
		if len(start) == 0 || !c.sameProgram(args[0], start[0], dir) {
			continue
		}
		if len(args) >= len(start) && slices.Equal(args[1:len(start)], start[1:]) {
			return nil
		}
		forms = append(forms, entry)
	}
	what, setting := args[0], "allowedCommands"
	if len(args) > 1 && (what == "git" || forms != nil) {
		what += " " + strings.ReplaceAll(args[1], unknown, "$…")
	}
	if args[0] == "git" {
		setting = "allowedGitSubcommands"
	}
	if forms == nil {
		forms = c.guard.Commands
	}
	return &refusal{unlisted: true, reason: fmt.Sprintf("%q is not an allowed command, so nothing was run (setting: hench.guard.%s). "+
		"Use another tool, or a command that starts with one of: %s.", what, setting, strings.Join(forms, ", "))}
}

// sameProgram never takes a path for a name on PATH.
// A listed path holds from the project's folder and from the shell's, as each part of a project has its own ./gradlew.
func (c checker) sameProgram(name, listed, dir string) bool {
	if !strings.Contains(name, "/") || !strings.Contains(listed, "/") {
		return name == listed
	}
	if dir == unknown && !filepath.IsAbs(name) {
		return false
	}
	file := filepath.Clean(absolute(dir, name))
	return file == filepath.Clean(absolute(c.paths.dir, listed)) || file == filepath.Clean(absolute(dir, listed))
}
