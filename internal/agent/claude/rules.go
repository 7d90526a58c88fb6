package claude

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// commandPattern is the part in brackets of a rule such as "Bash(git push * --dry-run)".
type commandPattern string

// mayMatch reports whether the pattern could cover a whole line.
// Claude Code makes the final decision, since its * stops at a shell operator.
func (p commandPattern) mayMatch(line string) bool {
	expression := strings.ReplaceAll(regexp.QuoteMeta(string(p)), `\*`, ".*")
	matched, _ := regexp.MatchString("(?s)^"+expression+"$", strings.TrimSpace(line)) // an invalid one matches nothing
	return matched
}

// mayOccurIn reports whether a line holds each of the pattern's words, anywhere.
func (p commandPattern) mayOccurIn(line string) bool {
	words := strings.Fields(strings.ReplaceAll(string(p), "*", " "))
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(line, word) })
}

// start returns the prefix of a pattern such as "docker compose *".
// It reports false for any other kind of pattern.
func (p commandPattern) start() (string, bool) {
	start, ok := strings.CutSuffix(string(p), " *")
	return start, ok && start != "" && !strings.ContainsAny(start, `*"'=\`)
}

// commandPatterns returns the patterns of the rules that are about shell commands.
func commandPatterns(rules []string) []commandPattern {
	var patterns []commandPattern
	for _, rule := range rules {
		if tool, content := splitRule(rule); tool == "Bash" {
			if start, ok := strings.CutSuffix(content, ":*"); ok {
				content = start + " *"
			}
			patterns = append(patterns, commandPattern(cmp.Or(content, "*")))
		}
	}
	return patterns
}

func splitRule(rule string) (tool, content string) {
	tool, content, _ = strings.Cut(rule, "(")
	return tool, strings.TrimSuffix(content, ")")
}

// rulesIn splits the value of a flag such as --allowedTools at the commas and spaces outside brackets.
func rulesIn(value string) []string {
	return regexp.MustCompile(`[^\s,(]+(\([^)]*\))?`).FindAllString(value, -1)
}

// anchored makes the path of a rule such as "Edit(/src/**)" absolute, starting from
// dir, so that the rule means the same in another settings file.
func anchored(rule, dir string) string {
	tool, path := splitRule(rule)
	if (tool != "Read" && !writesFile(tool)) || !strings.HasPrefix(path, "/") || strings.HasPrefix(path, "//") {
		return rule
	}
	// A rule spells C:\x as /c/x.
	if drive, rest, ok := strings.Cut(dir, `:\`); ok {
		dir = "/" + strings.ToLower(drive) + "/" + strings.ReplaceAll(rest, `\`, "/")
	}
	return tool + "(/" + strings.TrimSuffix(dir, "/") + path + ")"
}
