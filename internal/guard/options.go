package guard

import "strings"

// arguments are a command's options and operands, parsed as getopt would.
type arguments struct {
	options  []option
	operands []string
}

type option struct{ name, value string }

// parseOptions takes options from anywhere before a "--". The list valued names the options that take a value.
func parseOptions(args []string, valued string) arguments {
	var parsed arguments
	for len(args) > 0 {
		var ended bool
		args, ended = parsed.takeOptions(args, valued)
		if ended || len(args) == 0 {
			break
		}
		parsed.operands = append(parsed.operands, args[0])
		args = args[1:]
	}
	parsed.operands = append(parsed.operands, args...)
	return parsed
}

// parseLeadingOptions takes options only up to the first operand, as programs that run another program do.
func parseLeadingOptions(args []string, valued string) arguments {
	var parsed arguments
	parsed.operands, _ = parsed.takeOptions(args, valued)
	return parsed
}

// takeOptions reads up to the next operand, or past a "--".
func (a *arguments) takeOptions(args []string, valued string) (rest []string, ended bool) {
	add := func(name, value string, attached bool) {
		if !attached && len(args) > 0 && oneOf(name, valued) {
			value, args = args[0], args[1:]
		}
		a.options = append(a.options, option{name, value})
	}
	for len(args) > 0 && len(args[0]) > 1 && args[0][0] == '-' {
		arg := args[0]
		args = args[1:]
		if arg == "--" {
			return args, true
		}
		if name, _, _ := strings.Cut(arg, "="); arg[1] == '-' || len(name) > 2 && oneOf(name, valued) {
			add(strings.Cut(arg, "="))
			continue
		}
		for i := 1; i < len(arg); i++ {
			name := "-" + arg[i:i+1]
			if oneOf(name, valued) {
				add(name, arg[i+1:], i+1 < len(arg))
				break
			}
			add(name, "", true)
		}
	}
	return args, false
}

// values returns one value for each use of an option in the list.
func (a arguments) values(list string) []string {
	var values []string
	for _, o := range a.options {
		if oneOf(o.name, list) {
			values = append(values, o.value)
		}
	}
	return values
}

func (a arguments) has(list string) bool { return len(a.values(list)) > 0 }
