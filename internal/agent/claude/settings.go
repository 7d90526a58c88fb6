package claude

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"hench/internal/agent"
)

// object is a part of Claude Code's settings, or all of them. Its lists are []any.
type object = map[string]any

// merge adds more to settings as Claude Code joins its files: lists add up, and a later value wins.
func merge(settings, more object) {
	for key, value := range more {
		switch value := value.(type) {
		case object:
			inner, ok := settings[key].(object)
			if !ok {
				inner = object{}
			}
			merge(inner, value)
			settings[key] = inner
		case []any:
			earlier, _ := settings[key].([]any)
			settings[key] = append(append([]any{}, earlier...), value...) // never nil: one null voids the whole file
		default:
			settings[key] = value
		}
	}
}

// rulesOf returns one list of the permissions in settings: "allow", "ask" or "deny".
func rulesOf(settings object, list string) []string {
	permissions, _ := settings["permissions"].(object)
	entries, _ := permissions[list].([]any)
	var rules []string
	for _, entry := range entries {
		if rule, ok := entry.(string); ok {
			rules = append(rules, rule)
		}
	}
	return rules
}

// anchoredRules returns settings that hold only the rules of settings, whose paths start from dir.
func anchoredRules(settings object, dir string) object {
	permissions := object{}
	for _, list := range []string{"allow", "ask", "deny"} {
		rules := []any{}
		for _, rule := range rulesOf(settings, list) {
			rules = append(rules, anchored(rule, dir))
		}
		permissions[list] = rules
	}
	return object{"permissions": permissions}
}

func parseSettings(data []byte) (object, error) {
	var settings object
	err := json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &settings)
	if settings == nil {
		settings = object{}
	}
	return settings, err
}

// readSettings reads a settings file. Like Claude Code, it treats a missing or broken file as empty.
func readSettings(path string) object {
	data, _ := os.ReadFile(path)
	settings, _ := parseSettings(data)
	return settings
}

// flagSettings returns the settings of the user's --settings flag.
// Claude Code takes only one such flag, so hench's file must include them.
func (a *Agent) flagSettings(dir string) (object, error) {
	value := a.flagValue("--settings")
	if value == "" {
		return object{}, nil
	}
	if strings.HasPrefix(strings.TrimSpace(value), "{") {
		return parseSettings([]byte(value))
	}
	path := absolute(value, dir)
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	settings, err := parseSettings(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	rules := anchoredRules(settings, filepath.Dir(path))
	if permissions, ok := settings["permissions"].(object); ok {
		for list := range rules["permissions"].(object) {
			delete(permissions, list)
		}
		merge(settings, rules)
	}
	return settings, nil
}

// savedSettings reads the settings files that Claude Code would load in the user's checkout.
// It returns them merged, and separately the project's rules, anchored in the slot.
//
// hench passes those rules on because Claude Code ignores allow rules in an untrusted
// folder such as a slot, and a slot may lack files that git ignores.
// Reading them from the checkout also keeps an agent from widening them.
func (a *Agent) savedSettings(req agent.Request) (all, projectRules object) {
	root := cmp.Or(req.Root, req.Dir)
	project, _ := filepath.Rel(root, req.Dir) // Root holds Dir
	all, projectRules = object{}, object{}
	if dir := agent.Folder("CLAUDE_CONFIG_DIR", ".claude"); dir != "" && a.loads("user") {
		merge(all, readSettings(filepath.Join(dir, "settings.json")))
	}
	for _, file := range slices.Compact([]struct{ source, dir, name string }{
		{"project", project, "settings.json"}, {"local", project, "settings.local.json"}, {"local", ".", "settings.local.json"},
	}) {
		if a.loads(file.source) {
			settings := readSettings(filepath.Join(cmp.Or(a.Options.Checkout, root), file.dir, ".claude", file.name))
			merge(all, settings)
			merge(projectRules, anchoredRules(settings, req.Dir))
		}
	}
	return all, projectRules
}

// loads reports whether the user's arguments let Claude Code load one source of settings.
func (a *Agent) loads(source string) bool {
	const flag = "--setting-sources"
	return !a.Sets("--restricted") && (!a.Sets(flag) || strings.Contains(a.flagValue(flag), source))
}

// managedSettings reads the file in which an organisation sets its policy.
func managedSettings() object {
	dir := "/etc/claude-code"
	switch runtime.GOOS {
	case "darwin":
		dir = "/Library/Application Support/ClaudeCode"
	case "windows":
		dir = `C:\Program Files\ClaudeCode`
	}
	return readSettings(filepath.Join(dir, "managed-settings.json"))
}
