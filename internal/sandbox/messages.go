package sandbox

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// denialSigns are the texts that mark a message about EACCES. The first omits "Per", whose capital varies.
// Translated messages still give the error's name or number.
func denialSigns() [4]string {
	return [...]string{"mission denied", "EACCES", "os error 13)", "[Errno 13]"}
}

// suspect is a path that a message says was denied.
type suspect struct {
	path   string
	action action
}

type action int

const (
	writeFile action = iota // or not told
	createFolder
	changeEntry // to remove, rename or replace a path is to write its folder
)

// readDenial returns the paths that one message blames, given the text
// before its sign of denial and the text from that sign on. Only absolute paths count.
func readDenial(before, after string) []suspect {
	lines := strings.Split("\n\n\n"+unescaper().Replace(before), "\n")
	slices.Reverse(lines)
	lead := lines[0]
	rest, _, _ := strings.Cut(unescaper().Replace(after), "\n")
	if lines[1] == "Caused by:" && len(pathsIn(lead)) == 0 { // as cargo has it
		lead = lines[3] + " "
	}
	if notAWrite().MatchString(lead + rest) {
		return nil
	}

	words := pathPattern().ReplaceAllString(lead+rest, " ")
	if strings.Contains(words, "PermissionError") {
		words += lines[1] + lines[2] // the call is in the traceback
	}
	act := writeFile
	switch {
	case containsAny(words, "remove", "unlink", "rmdir", "rename", "move ", "lock "):
		act = changeEntry
	case containsAny(words, "mkdir", "directory", "directories", "work tree dir"):
		act = createFolder
	}

	// Node and Python put the paths last, and the others just before the sign.
	paths := pathsIn(rest)
	if len(paths) == 0 {
		paths = pathsIn(lead)
	}
	blamed := 1 // of a copy or a link, only the target is written
	if containsAny(words, "rename", "cannot move") {
		blamed = 2
	}
	var suspects []suspect
	for _, path := range paths[max(0, len(paths)-blamed):] {
		suspects = append(suspects, suspect{path: strings.Clone(path), action: act})
	}
	return suspects
}

func containsAny(text string, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(text, word) })
}

// unescaper undoes one or two rounds of JSON's escapes.
// A fragment is not JSON, so no decoder would take it. The ends of JSON strings become line ends.
var unescaper = sync.OnceValue(func() *strings.Replacer {
	return strings.NewReplacer(
		`\\n`, "\n", `\n`, "\n", `\r`, "", "\r", "", `\t`, " ", `\\\"`, `"`, `\"`, `"`, `\/`, "/",
		`\u0027`, "'", `\u2018`, "'", `\u2019`, "'", "‘", "'", "’", "'", `\u001b`, "\x1b", `\u0026`, "&",
		`":"`, "\n", `": "`, "\n", `","`, "\n")
})

// notAWrite matches denials that the sandbox does not cause.
var notAWrite = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`fork/exec |spawn(Sync)? |\bexec: |cannot execute|bad interpreter|dial unix |connect EACCES|` +
		`[ '"]/proc/|: \d+: /[^:]*: Permission denied`) // the last is dash failing to run a file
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
