package acp

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"hench/internal/agent/resident"
)

// custom is the name of a target that is a command line, which may hold secrets.
const custom = "custom"

// known is an agent that can be asked for by name.
type known struct {
	command string
	home    string // its folder, from the user's home
	moved   string // the variable that puts that folder elsewhere
	xdg     string // its name in the XDG folders
}

func registry() map[string]known {
	droid := known{command: "droid exec --output-format acp", home: ".factory"}
	return map[string]known{
		"claude":        {command: "npx -y @agentclientprotocol/claude-agent-acp@^0.31.0", home: ".claude", moved: "CLAUDE_CONFIG_DIR", xdg: "claude"},
		"codex":         {command: "npx -y @zed-industries/codex-acp@^0.12.0", home: ".codex", moved: "CODEX_HOME"},
		"copilot":       {command: "copilot --acp --stdio", home: ".copilot", moved: "COPILOT_HOME", xdg: "copilot"},
		"cursor":        {command: "cursor-agent acp", home: ".cursor", xdg: "cursor"},
		"droid":         droid,
		"factory-droid": droid,
		"factorydroid":  droid,
		"gemini":        {command: "gemini --acp", home: ".gemini"},
		"iflow":         {command: "iflow --experimental-acp", home: ".iflow"},
		"kilocode":      {command: "npx -y @kilocode/cli acp", home: ".kilocode", xdg: "kilo"},
		"kimi":          {command: "kimi acp", home: ".kimi"},
		"kiro":          {command: "kiro-cli-chat acp", home: ".kiro", xdg: "kiro-cli"},
		"openclaw":      {command: "openclaw acp", home: ".openclaw"},
		"opencode":      {command: "npx -y opencode-ai acp", xdg: "opencode"},
		"pi":            {command: "npx -y pi-acp@^0.0.26", home: ".pi"},
		"qoder":         {command: "qodercli --acp", home: ".qoder"},
		"qwen":          {command: "qwen --acp", home: ".qwen"},
		"trae":          {command: "traecli acp serve", home: ".trae"},
	}
}

// target is the agent that the user asked for.
type target struct {
	name  string   // safe to show
	words []string // its command line
	err   error    // why there is none
}

func resolve(text string, overrides map[string]string) target {
	text = strings.TrimSpace(text)
	t := target{name: custom}
	if regexp.MustCompile(`^[A-Za-z0-9][\w.-]*$`).MatchString(text) {
		t.name = text
	}
	line := text
	if k, ok := registry()[strings.ToLower(text)]; ok {
		line = k.command
	}
	for _, name := range slices.Sorted(maps.Keys(overrides)) {
		if strings.EqualFold(name, text) {
			line = overrides[name]
		}
	}
	if t.words, t.err = shellquote.Split(line); t.err != nil {
		t.words, t.err = nil, fmt.Errorf("its command cannot be read: %w", t.err)
	} else if len(t.words) == 0 || t.words[0] == "" {
		t.words, t.err = nil, errors.New("its command is empty")
	}
	return t
}

// state lists npm's cache, and the folders of each known agent that the name or the command points to.
func (t target) state() []string {
	paths := resident.Folder("npm_config_cache", ".npm")
	for name, k := range registry() {
		program, _, _ := strings.Cut(k.command, " ")
		named := func(word string) bool {
			base := strings.ToLower(filepath.Base(word))
			return base == name || strings.HasPrefix(base, name+"-") || (base == program && program != "npx")
		}
		if !named(t.name) && !slices.ContainsFunc(t.words, named) {
			continue
		}
		if k.home != "" {
			paths = append(paths, resident.Folder(k.moved, k.home)...)
		}
		if k.xdg != "" {
			paths = append(paths, resident.XDGFolders(k.xdg)...)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}
