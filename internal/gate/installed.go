package gate

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"hench/internal/proc"
)

// MissingProgram returns the first program of a gate's command line if that is not to be found,
// without running anything. What comes later may depend on what has run by then.
func MissingProgram(command, dir string) string {
	file, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil {
		return ""
	}
	for node := range syntax.Preorder(file) {
		call, ok := node.(*syntax.CallExpr)
		if !ok {
			continue
		}
		if len(call.Assigns) > 0 || len(call.Args) == 0 {
			return ""
		}
		name, fixed := unquote(call.Args[0].Parts)
		builtins := []string{"cd", ".", ":", "source", "export", "set", "exit", "exec", "eval", "command", "ulimit", "umask", "unset", "trap"}
		if !fixed || slices.Contains(builtins, name) || strings.HasPrefix(name, "~") {
			return ""
		}
		found := proc.Installed(name)
		if path := name; strings.Contains(name, "/") {
			if !filepath.IsAbs(name) {
				path = filepath.Join(dir, name)
			}
			_, err := os.Stat(path)
			found = err == nil
		}
		if found {
			return ""
		}
		return name
	}
	return ""
}
