package tools

import (
	"slices"
	"strings"
)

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
