package slot

import (
	"path"
	"slices"
	"strings"
	"unicode"
)

// inAgentFolder returns a file's path from the folder, such as .claude, in which an agent keeps its settings and its state.
func inAgentFolder(name string) (rest string, ok bool) {
	const folders = ".claude .codex .gemini .cursor .copilot .opencode .pi .rovodev .qwen .windsurf .continue .cline .roo .kiro .amp .factory"
	parts := strings.Split(name, "/")
	at := slices.IndexFunc(parts[:len(parts)-1], func(part string) bool { return isOneOf(part, folders) })
	if at < 0 || slices.ContainsFunc(parts[:at], func(part string) bool { return isOneOf(part, "testdata fixtures __fixtures__") }) {
		return "", false
	}
	return path.Join(parts[at+1:]...), true
}

// isAgentLog reports whether a file is plainly a log in an agent's folder.
func isAgentLog(name string) bool {
	rest, ok := inAgentFolder(name)
	extension := path.Ext(strings.TrimRight(rest, ".0123456789")) // a rotated log ends in a number
	isRecords := isOneOf(extension, ".jsonl .ndjson") || isOneOf(path.Base(path.Dir(rest)), "log logs") && !isScriptName(rest)
	return ok && (extension == ".log" || isRecords && !isInstructions(rest))
}

// isAgentState reports whether a new file in an agent's folder is a log, a session or a cache.
// Such files can have any name, so all counts as state but what people write there: instructions, settings and scripts.
func isAgentState(name string, head []byte) bool {
	rest, ok := inAgentFolder(name)
	if !ok {
		return false
	}
	const stateWords = "log logs session sessions state cache caches history transcript transcripts audit tmp temp " +
		"snapshots checkpoints backups todos telemetry statsig usage stats metrics local last"
	namesState := func(text string) bool {
		words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) })
		return slices.ContainsFunc(words, func(word string) bool { return isOneOf(word, stateWords) })
	}
	isScript := isScriptName(rest) || strings.HasPrefix(string(head), "#!")
	switch base := path.Base(rest); {
	case isAgentLog(name):
		return true
	case isInstructions(rest), isOneOf(base, ".gitignore .gitkeep README.md"):
		return false
	case isScript:
		folder, _, _ := strings.Cut(path.Dir(rest), "/")
		return namesState(folder)
	case namesState(rest):
		return true
	default:
		isSettings := isOneOf(path.Ext(base), ".md .mdc .json .jsonc .toml .yaml .yml") && !strings.HasPrefix(base, ".")
		return !isSettings && !isOneOf(base, "requirements.txt bun.lock .env.example")
	}
}

// isInstructions reports whether a path from an agent's folder is in a folder of things that people write for it.
func isInstructions(rest string) bool {
	folder, _, _ := strings.Cut(path.Dir(rest), "/")
	return isOneOf(folder, "commands command agents agent subagents skills skill rules prompts instructions workflows "+
		"output-styles modes templates docs steering specs policies extensions themes")
}

func isScriptName(name string) bool {
	return isOneOf(path.Ext(name), ".sh .bash .zsh .fish .ps1 .bat .cmd .py .js .mjs .cjs .ts .mts .rb .pl .go .rs .lua .jq")
}

func isOneOf(word, list string) bool { return slices.Contains(strings.Fields(list), word) }
