package settings

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
)

// reservedArgs lists, for each named agent, the arguments that only hench may pass to it.
func reservedArgs() map[string][]string {
	return map[string][]string{
		"claude":  {"-p", "--print", "--verbose", "--output-format", "--json-schema"},
		"codex":   {"exec", "--json", "--output-schema", "--color"},
		"copilot": {"-p", "--prompt", "-i", "--interactive", "-s", "--silent", "--output-format", "--stream", "--no-color", "--share", "--share-gist"},
		"cursor": {"-p", "--print", "--output-format", "--stream-partial-output", "--workspace", "--resume", "--continue",
			"-w", "--worktree", "--worktree-base", "--skip-worktree-setup", "--api-key"},
		"gemini":   {"-p", "--prompt", "-i", "--prompt-interactive", "-o", "--output-format", "--acp"},
		"opencode": {"serve", "--hostname", "--port", "--print-logs"},
		"pi": {"--mode", "-p", "--print", "-c", "--continue", "-r", "--resume", "--session", "--fork", "--session-dir",
			"--no-session", "--export", "--list-models", "-h", "--help", "-v", "--version", "--api-key"},
		"rovodev": {"rovodev", "serve", "--disable-session-token"},
	}
}

// AgentNames lists the agents that are chosen by a plain name, as opposed to acp:TARGET and exec:COMMAND.
func AgentNames() []string { return slices.Sorted(maps.Keys(reservedArgs())) }

// agents is the value of a list of agents, which a file may give as one text with commas or as a list.
type agents struct{ field[[]string] }

func agentList(to *[]string) Value {
	return agents{field[[]string]{to, "string", parseAgents, func(names []string) string { return strings.Join(names, ",") }}}
}

func (a agents) read(name string, n node) error {
	if n.kind != listNode {
		return a.field.read(name, n)
	}
	var all []string
	for i, item := range n.children {
		if err := a.field.read(fmt.Sprintf("%s[%d]", name, i), item); err != nil {
			return err
		}
		if item.kind != null {
			all = append(all, *a.to...)
		}
	}
	*a.to = all
	return nil
}

func (a agents) data() any {
	if len(*a.to) > 1 {
		return *a.to
	}
	return a.field.data()
}

// parseAgents splits a list of agents at its commas. An agent's command line may hold commas, so it takes the rest of the text.
func parseAgents(text string) ([]string, error) {
	var names []string
	for more := true; more; {
		name, rest, found := strings.Cut(text, ",")
		kind, target, isCommand := strings.Cut(name, ":")
		if isCommand && (kind == "exec" || strings.ContainsAny(target, " /")) {
			name = text
			target = text[len(kind)+1:]
			found = false
		}
		switch {
		case isCommand && (kind == "acp" || kind == "exec"):
			if target == "" || target != strings.TrimSpace(target) || strings.ContainsFunc(target, unicode.IsControl) {
				return nil, errors.New("expected a name or a command right after " + kind + ":")
			}
		case !slices.Contains(AgentNames(), name):
			hint := ""
			if near := Nearest(name, AgentNames()); near != "" {
				hint = "; did you mean " + near + "?"
			}
			return nil, fmt.Errorf("unknown agent %q: expected %s, acp:TARGET or exec:COMMAND%s", name, strings.Join(AgentNames(), ", "), hint)
		}
		names = append(names, name)
		text = strings.TrimSpace(rest)
		more = found
	}
	return names, nil
}

func agentName(setting string, n node) error {
	if !slices.Contains(AgentNames(), n.key) {
		return n.errorf("Invalid agent name in %s: %q; expected %s", setting, n.key, strings.Join(AgentNames(), ", "))
	}
	return nil
}

func acpName(setting string, n node) error {
	odd := strings.ContainsFunc(n.key, func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("._:-", r)
	})
	if odd || n.key == "" || strings.ContainsAny(n.key[:1], "._:-") {
		return n.errorf("Invalid target name in %s: %q; expected letters, digits and . _ : -", setting, n.key)
	}
	return nil
}

func programPath(setting string, n node) (string, error) {
	path, err := someText(setting, n)
	if err != nil {
		return "", n.errorf("Invalid path for %s: expected a program's name or path", setting)
	}
	return path, nil
}

func agentArgs(setting string, n node) ([]string, error) {
	if n.kind != listNode {
		return nil, invalid(setting, n, "expected a list of strings")
	}
	var args []string
	for i, item := range n.children {
		name := fmt.Sprintf("%s[%d]", setting, i)
		arg, err := someText(name, item)
		if err != nil {
			return nil, err
		}
		if flag, _, _ := strings.Cut(arg, "="); slices.Contains(reservedArgs()[n.key], flag) {
			return nil, invalid(name, item, flag+" is managed by hench; take it out")
		}
		args = append(args, arg)
	}
	return args, nil
}

// resolvePaths makes the paths of the agents' programs absolute, starting from the folder of file.
// A bare name stays as it is, to be looked up on PATH.
func (s *Settings) resolvePaths(file string) {
	for name, path := range s.AgentPaths {
		if rest, ok := strings.CutPrefix(path, "~"); ok && (rest == "" || os.IsPathSeparator(rest[0])) {
			home, _ := os.UserHomeDir() // with no home folder, the program is reported as missing
			s.AgentPaths[name] = filepath.Join(home, rest)
		} else if !filepath.IsAbs(path) && filepath.Base(path) != path {
			s.AgentPaths[name] = filepath.Join(filepath.Dir(file), path)
		}
	}
}

// AgentName returns the name that messages use for an agent. It leaves out a command line, which may hold secrets.
func AgentName(agent string) string {
	kind, target, _ := strings.Cut(agent, ":")
	switch {
	case kind == "exec":
		return kind
	case kind == "acp" && acpName("", node{key: target}) != nil:
		return "acp:custom"
	default:
		return agent
	}
}
