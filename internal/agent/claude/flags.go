package claude

import (
	"slices"
	"strings"
)

// flagValues returns the words that the user's arguments give to a flag, by any of its names.
func (a *Agent) flagValues(names ...string) []string {
	var values []string
	inFlag := false
	for _, arg := range a.Options.Args {
		if !strings.HasPrefix(arg, "-") {
			if inFlag {
				values = append(values, arg)
			}
			continue
		}
		name, value, hasValue := strings.Cut(arg, "=")
		if inFlag = slices.Contains(names, name); inFlag && hasValue {
			values = append(values, value)
		}
	}
	return values
}

// flagValue returns the last value that the user's arguments give to a flag, or "".
func (a *Agent) flagValue(name string) string {
	values := a.flagValues(name)
	if len(values) == 0 {
		return ""
	}
	return values[len(values)-1]
}

// argumentsWithout returns the user's arguments, less a flag that takes one value.
func (a *Agent) argumentsWithout(name string) []string {
	var args []string
	for i := 0; i < len(a.Options.Args); i++ {
		switch arg := a.Options.Args[i]; {
		case arg == name:
			i++
		case !strings.HasPrefix(arg, name+"="):
			args = append(args, arg)
		}
	}
	return args
}
