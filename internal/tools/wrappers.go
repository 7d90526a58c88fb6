package tools

import (
	"cmp"
	"slices"
	"strings"
)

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

// xargsCommand has unknown where xargs puts its input.
func xargsCommand(parsed arguments) []string {
	if len(parsed.operands) == 0 {
		return []string{"echo"}
	}
	args := parsed.operands
	for _, mark := range parsed.values("-I -J -i --replace") {
		args = replaceInAll(args, cmp.Or(mark, "{}"), unknown)
	}
	return slices.Concat(args, []string{unknown})
}

func replaceInAll(words []string, old, replacement string) []string {
	words = slices.Clone(words)
	for i, word := range words {
		words[i] = strings.ReplaceAll(word, old, replacement)
	}
	return words
}
