package gate

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"hench/internal/proc"
)

// MissingProgram returns the first program of a gate's command line if it is not installed, and otherwise "".
// It runs nothing. Later programs are not checked, since an earlier one may install them.
func MissingProgram(command, dir string) string {
	name := firstProgram(command)
	builtins := []string{"cd", ".", ":", "source", "export", "set", "exit", "exec", "eval", "command", "ulimit", "umask", "unset", "trap"}
	if name == "" || slices.Contains(builtins, name) || strings.HasPrefix(name, "~") || canFind(name, dir) {
		return ""
	}
	return name
}

// firstProgram returns the program that a command line starts with, or "" if that depends on the environment.
func firstProgram(command string) string {
	all := calls(command)
	if len(all) == 0 || len(all[0].Assigns) > 0 || len(all[0].Args) == 0 {
		return ""
	}
	if name, fixed := unquote(all[0].Args[0].Parts); fixed {
		return name
	}
	return ""
}

func canFind(program, dir string) bool {
	if !strings.Contains(program, "/") {
		return proc.Installed(program)
	}
	if !filepath.IsAbs(program) {
		program = filepath.Join(dir, program)
	}
	_, err := os.Stat(program)
	return err == nil
}

// toolIsMissing reports whether a failed gate could not start its tests, as opposed to running tests that failed.
func toolIsMissing(exitCode int, output *Digest) bool {
	const notExecutable, notFound = 126, 127
	if exitCode == notExecutable || exitCode == notFound {
		return true
	}
	// Tests that ran may have printed anything, so only a gate that ran none is searched, and only its last lines.
	const lastLines = 10
	if output.sawTests {
		return false
	}
	return slices.ContainsFunc(output.last(lastLines), func(l line) bool { return complainsOfMissingTool(l.text) })
}

func complainsOfMissingTool(text string) bool {
	speaker, complaint, _ := strings.Cut(text, ": ")
	speaker = speaker[strings.LastIndexAny(speaker, `/\`)+1:]
	switch {
	case strings.HasPrefix(speaker, "python"):
		return hasPrefix(complaint, "No module named", "can't open file")
	case speaker == "sh" || speaker == "dash":
		if strings.Contains(strings.ToLower(complaint), "syntax error") {
			return true
		}
		// Line 0 means the script itself, rather than a file that it reads.
		return hasPrefix(strings.TrimPrefix(complaint, "0: "), "cannot open", "Can't open", "can't open")
	case hasPrefix(speaker, "make", "gmake"):
		return strings.Contains(complaint, "No rule to make target") && !strings.Contains(complaint, "needed by") ||
			strings.Contains(complaint, "no makefile found") ||
			strings.HasSuffix(complaint, "] Error 127") || strings.HasSuffix(complaint, "] Error 126")
	case strings.HasPrefix(speaker, "go "):
		return complaint == "unknown command"
	case strings.HasPrefix(text, `error Command "`): // yarn 1
		return strings.HasSuffix(text, `" not found.`)
	}
	return hasPrefix(strings.TrimLeft(text, " \u2009"),
		"npm error Missing script", "npm ERR! Missing script", "npm ERR! missing script",
		"npm error enoent Could not read package.json", "npm ERR! enoent Could not read package.json",
		"ERR_PNPM_NO_SCRIPT",
		"Usage Error: Couldn't find a script named", // later yarns
		"error: Script not found",                   // bun
		"requireStack: []",                          // node, of the script that it was given
		"error: Could not find Package.swift",       // swift, in an Xcode project that is no package
		"error: no such command",                    // cargo
		"error: Failed to spawn",                    // uv
		"Command not found: ",                       // poetry
	) || strings.Contains(text, "is not recognized as an internal or external command")
}
