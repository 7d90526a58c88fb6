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
	if c.nesting++; c.nesting > maxNesting {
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

// wrapperOptions lists the options that take a value, of a program that runs its operands as a command.
func wrapperOptions(program string) (valued string, wraps bool) {
	switch program {
	case "env":
		return "-u --unset", true
	case "xargs":
		return "-a -d -E -I -J -L -n -P -s --arg-file --delimiter --max-args --max-chars --max-procs", true
	case "timeout":
		return "-k -s --kill-after --signal", true
	case "nice":
		return "-n --adjustment", true
	case "time":
		return "-f -o --format --output", true
	case "stdbuf":
		return "-i -o -e", true
	case "sudo", "doas", "exec":
		return "-a -g -u --group --user", true
	}
	return "", oneOf(program, "nohup setsid command builtin")
}

func (c checker) wrapper(program string, args []string, parsed arguments, dir string) (place, error) {
	inner := parsed.operands
	var err error
	switch program {
	case "command":
		if parsed.has("-v -V") {
			return at(dir), nil
		}
	case "time":
		err = c.files(dir, write, parsed.values("-o --output")...)
	case "timeout":
		inner = inner[min(1, len(inner)):]
	case "xargs":
		inner = xargsCommand(parsed)
	case "env", "sudo":
		if parsed.has("-S -C -P --split-string --chdir") {
			return place{}, refuse("%s may not split a string, or change the folder or the path. Use cd, and plain words.", program)
		}
		for err == nil && len(inner) > 0 && strings.Contains(inner[0], "=") {
			err, inner = checkVariables(inner[0]), inner[1:]
		}
	}
	if err != nil {
		return place{}, err
	}
	if len(inner) == 0 {
		return at(dir), c.checkListed(args, dir)
	}
	end, err := c.command(inner, dir)
	return at(either(dir, end.always)), err
}

// xargsCommand has unknown where xargs puts its input.
func xargsCommand(parsed arguments) []string {
	if len(parsed.operands) == 0 {
		return []string{"echo"}
	}
	args := parsed.operands
	for _, mark := range parsed.values("-I -J -i --replace") {
		if mark == "" {
			mark = "{}"
		}
		args = replaceInAll(args, mark, unknown)
	}
	return slices.Concat(args, []string{unknown})
}

// find treats what is done to the files that are found as done to the folders that are searched.
func (c checker) find(args []string, dir string) error {
	var starts []string
	for ; len(args) > 0; args = args[1:] {
		if oneOf(args[0], "-H -L -P -E --") {
			continue
		}
		if strings.HasPrefix(args[0], "-") || oneOf(args[0], "( !") {
			break
		}
		starts = append(starts, args[0])
	}
	if starts == nil {
		starts = []string{"."}
	}
	for len(args) > 0 {
		action := args[0]
		args = args[1:]
		var err error
		switch action {
		case "-delete":
			err = c.files(dir, writeTree, starts...)
		case "-fprint", "-fprint0", "-fprintf", "-fls":
			err = c.files(dir, write, args[:min(1, len(args))]...)
		case "-exec", "-ok":
			args, err = c.findCommand(args, starts, dir)
		case "-execdir", "-okdir":
			args, err = c.findCommand(args, []string{unknown}, unknown)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// findCommand checks the command that args start with, and returns what follows it.
func (c checker) findCommand(args, found []string, dir string) (rest []string, err error) {
	end := 0
	for end < len(args) && args[end] != ";" && (args[end] != "+" || end == 0 || args[end-1] != "{}") {
		end++
	}
	if end == 0 {
		return args, nil
	}
	inner := slices.Clone(args[:end])
	inner[0] = strings.ReplaceAll(inner[0], "{}", unknown)
	for _, file := range found {
		if _, err := c.command(replaceInAll(inner, "{}", file), dir); err != nil {
			return nil, err
		}
	}
	return args[end:], nil
}

func replaceInAll(words []string, old, replacement string) []string {
	words = slices.Clone(words)
	for i, word := range words {
		words[i] = strings.ReplaceAll(word, old, replacement)
	}
	return words
}
