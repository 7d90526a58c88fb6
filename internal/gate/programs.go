package gate

import (
	"path"
	"slices"
	"strings"

	"hench/internal/guard"
)

// Programs lists the command prefixes that an agent needs in order to run a gate's command, or parts of it.
// A wrapper is listed only with the program that it runs, and an outward program only with its arguments.
// It returns nil for a command that does not parse.
func Programs(command string) []string {
	var starts []string
	for _, call := range calls(command) {
		starts = append(starts, allowedStarts(fixedWords(command, call.Args))...)
	}
	return withoutRepeats(starts)
}

func allowedStarts(words []word) []string {
	if len(words) == 0 || words[0].value == "" {
		return nil
	}
	switch path.Base(words[0].value) {
	case "sudo", "doas", "su", "curl", "wget", "ssh", "eval":
		return nil
	case "sh", "bash", "dash", "zsh", "ksh", "source", ".":
		return shellStarts(words)
	case "env", "timeout", "nice", "nohup", "time", "xargs", "exec", "command":
		return wrapperStarts(words)
	case "git":
		if i := firstOperand(words, "-C", "-c"); i > 0 && words[i].value != "push" {
			return []string{join(words[:i+1])}
		}
		return nil
	}
	if words[0].value != "rm" && !guard.CanReachOut(words[0].value) {
		return []string{words[0].source}
	}
	if firstOperand(words) < 0 {
		return nil
	}
	return []string{join(words)}
}

func shellStarts(words []word) []string {
	i := firstOperand(words, "-o", "-eo", "-euo", "-euxo")
	if i < 0 {
		return nil
	}
	inline := slices.ContainsFunc(words[1:i], func(option word) bool {
		return hasPrefix(option.value, "-") && !hasPrefix(option.value, "--") && strings.Contains(option.value, "c")
	})
	if inline {
		return Programs(words[i].value)
	}
	return []string{join(words[:i+1])}
}

// wrapperStarts allows the wrapped program both with its wrapper and alone.
func wrapperStarts(words []word) []string {
	i := firstOperand(words, "-u", "-s", "-k", "-I")
	// Assignments and numbers, such as a time limit, belong to the wrapper.
	for i > 0 && i < len(words) && (strings.Contains(words[i].value, "=") || strings.IndexAny(words[i].value, "0123456789-") == 0) {
		i++
	}
	if i < 0 {
		return nil
	}
	var starts []string
	for _, start := range allowedStarts(words[i:]) {
		starts = append(starts, join(words[:i])+" "+start, start)
	}
	return starts
}

// firstOperand is the index of the first argument that is neither an option nor an option's value, or -1.
func firstOperand(words []word, takeValue ...string) int {
	for i := 1; i < len(words); i++ {
		if slices.Contains(takeValue, words[i].value) {
			i++
		} else if !strings.HasPrefix(words[i].value, "-") {
			return i
		}
	}
	return -1
}

func withoutRepeats(list []string) []string {
	seen := map[string]bool{}
	return slices.DeleteFunc(list, func(item string) bool {
		repeat := seen[item]
		seen[item] = true
		return repeat
	})
}
