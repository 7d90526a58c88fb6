package guard

import (
	"slices"
	"strings"
)

// findStarts splits find's arguments into the folders to search and the expression.
func findStarts(args []string) (starts, expression []string) {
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
	return starts, args
}

// find checks the actions of a find command.
// Unless the command tests names, an action may affect everything in the starting folders.
func (c *checker) find(args []string) {
	found, args := findStarts(args)
	if anyOf(args, "-name -iname -path -ipath -regex -iregex -empty") {
		for i, start := range found {
			found[i] = someFileIn(start)
		}
	}
	output := c.output
	for len(args) > 0 {
		action := args[0]
		args = args[1:]
		switch action {
		case "-delete":
			c.paths(WriteTree, found...)
		case "-fprint", "-fprint0", "-fprintf", "-fls":
			c.paths(Write, first(args))
		case "-exec", "-ok", "-execdir", "-okdir":
			end := slices.IndexFunc(args, func(arg string) bool { return arg == ";" || arg == "+" })
			if end < 0 {
				end = len(args)
			}
			c.runOnFound(args[:end], found)
			args = args[end:]
		}
	}
	c.output = output
}

func (c *checker) fd(args []string) {
	if i := slices.IndexFunc(args, func(arg string) bool { return oneOf(arg, "-x -X --exec --exec-batch") }); i >= 0 {
		inner := args[i+1:]
		if !strings.Contains(strings.Join(inner, " "), "{") {
			inner = slices.Concat(inner, []string{"{}"})
		}
		c.runOnFound(inner, []string{c.printedBy("fd", args[:i])})
	}
}

func (c *checker) runOnFound(command, found []string) {
	for _, file := range found {
		c.subshell(func() { c.command(replaceInAll(command, "{}", file), onPath) })
	}
}
