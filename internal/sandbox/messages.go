package sandbox

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// denialSigns mark a message about EACCES. Programs differ on the capital,
// and those in another language still give a name or number.
func denialSigns() [4]string {
	return [...]string{"mission denied", "EACCES", "os error 13)", "[Errno 13]"}
}

// deniedPaths finds the absolute paths in the message whose sign of denial begins after.
func deniedPaths(before, after string) []string {
	lines := strings.Split(unescaper().Replace(before), "\n")
	line := lines[len(lines)-1]
	rest, _, _ := strings.Cut(unescaper().Replace(after), "\n")
	if notAWrite().MatchString(line + rest) {
		return nil
	}

	// Node and Python put the paths last, and the others put the one that matters just before.
	if paths := pathsIn(rest); len(paths) > 0 {
		return paths
	}
	paths := pathsIn(line)
	if len(paths) == 0 && len(lines) > 3 && lines[len(lines)-2] == "Caused by:" { // as cargo has it
		paths = pathsIn(lines[len(lines)-4])
	}
	if strings.Contains(line, "cannot move") || strings.Contains(line, "rename ") {
		return paths[max(0, len(paths)-2):] // either end can be the cause
	}
	return paths[max(0, len(paths)-1):]
}

// unescaper undoes one or two rounds of JSON's escapes and drops the commonest colours.
// A fragment is not JSON, so no decoder would take it. The ends of JSON strings become line ends.
var unescaper = sync.OnceValue(func() *strings.Replacer {
	return strings.NewReplacer(
		`\\n`, "\n", `\n`, "\n", `\r`, "", "\r", "", `\t`, " ", `\\\"`, `"`, `\"`, `"`, `\/`, "/",
		`\u0027`, "'", `\u2018`, "'", `\u2019`, "'", "‘", "'", "’", "'", `\u001b`, "\x1b", `\u0026`, "&",
		`":"`, "\n", `": "`, "\n", `","`, "\n")
})

// notAWrite matches denials that the sandbox does not cause.
var notAWrite = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`fork/exec |spawn(Sync)? |\bexec: |cannot execute|bad interpreter|dial unix |connect EACCES|\(publickey`)
})

var pathPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`'(/[^']*)'|"(/[^"]*)"|` + "`(/[^`']*)[`']|" + // quoted
		`(?:^|\s)(/(?:[^\s:'"\\]| [^\s:'"\\/(])*): |` + // bare before a colon, so that it can hold spaces
		`(?:^|\s)(/[^\s:'"\\,]+)`)
})

func pathsIn(text string) []string {
	var paths []string
	for _, groups := range pathPattern().FindAllStringSubmatch(text, -1) {
		paths = append(paths, strings.Join(groups[1:], "")) // one group matched
	}
	return slices.DeleteFunc(paths, func(path string) bool {
		return strings.ContainsFunc(path, func(r rune) bool { return r < ' ' })
	})
}
