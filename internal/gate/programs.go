package gate

import (
	"path"
	"slices"
	"strings"

	"hench/internal/guard"
)

// Programs lists the starts of the shell commands that let an agent run a gate command,
// or parts of it. A program that can run any other is listed only with what it runs, and one that can reach out only with its arguments.
// A command that does not parse gives none.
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
