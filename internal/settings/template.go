package settings

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"hench/internal/jsonedit"

	"github.com/tidwall/gjson"
)

// Template is a named set of settings.
type Template struct {
	ID          string `json:"id"`
	Name        string `json:"name"`
	Description string `json:"description"`
	// Config is a JSON object with the hench.* keys at its top level.
	Config  json.RawMessage `json:"config"`
	BuiltIn bool            `json:"builtIn"`
}

func builtInTemplates() []Template {
	const ownFolders = `".hench/**", ".rex/**", ".git/**"`
	builtIn := func(id, name, description, config string) Template {
		return Template{id, name, description, json.RawMessage(config), true}
	}
	// Each budget leaves room for the cache writes with which Claude Code starts.
	return []Template{
		builtIn("quick-iteration", "Quick iteration", "Small tasks: few turns, a low budget and quick retries",
			`{"maxTurns": 15, "tokenBudget": 400000, "retry": {"maxRetries": 2, "baseDelayMs": 1000, "maxDelayMs": 10000}}`),
		builtIn("thorough-execution", "Thorough execution", "Hard tasks: many turns, long replies and more retries",
			`{"maxTurns": 80, "maxReplyTokens": 128000, "tokenBudget": 2000000, "retry": {"maxRetries": 5, "baseDelayMs": 2000, "maxDelayMs": 60000}}`),
		builtIn("budget-conscious", "Budget conscious", "The least spending: the lowest budget and few turns",
			`{"maxTurns": 20, "tokenBudget": 250000, "retry": {"maxRetries": 2, "baseDelayMs": 3000, "maxDelayMs": 15000}}`),
		builtIn("api-direct", "API direct", "The built-in loop over the vendor's API, with no agent program",
			`{"provider": "api", "maxTurns": 40, "tokenBudget": 600000, "retry": {"maxRetries": 4, "baseDelayMs": 3000, "maxDelayMs": 30000}}`),
		builtIn("go-project", "Go project", "Go's tools allowed, and vendor/ out of the built-in loop's reach",
			`{"guard": {"allowedCommands": ["go", "make", "git", "golangci-lint"], "blockedPaths": [`+ownFolders+`, "vendor/**"]}}`),
		// Allowed commands add to the guard's safe set, so a strict template names none.
		builtIn("strict-safety", "Strict safety", "Two attempts a task; secrets blocked and tight limits in the built-in loop",
			`{"maxTurns": 30, "maxFailedAttempts": 2, "guard": {
				"blockedPaths": [`+ownFolders+`, "node_modules/**", ".env*", "*.pem", "*.key", "**/secrets/**", "**/credentials/**"],
				"allowedGitSubcommands": ["status", "add", "commit", "diff", "log", "show", "rev-parse"],
				"commandTimeout": 15000, "maxFileSize": 524288}}`),
	}
}

// Library is the built-in templates and a project's saved ones.
type Library struct {
	All    []Template
	layout Layout
	saved  []json.RawMessage // the saved templates as the file has them, with the fields that only n-dx knows
}

// OpenLibrary reads the project's templates.
func OpenLibrary(layout Layout) (*Library, error) {
	l := &Library{All: builtInTemplates(), layout: layout}
	text, err := ReadText(layout.Abs(layout.Templates()))
	if errors.Is(err, fs.ErrNotExist) {
		return l, nil
	}
	var saved []Template
	if err == nil {
		err = json.Unmarshal([]byte(text), &saved)
	}
	if err == nil {
		err = json.Unmarshal([]byte(text), &l.saved)
	}
	if err != nil {
		return nil, fmt.Errorf("%s is not a list of templates: %w\nCorrect the file, or delete it.", layout.Templates(), err)
	}
	for _, t := range saved {
		t.BuiltIn = false
		if l.index(t.ID) < 0 {
			l.All = append(l.All, t)
		}
	}
	return l, nil
}

func (l *Library) index(id string) int {
	return slices.IndexFunc(l.All, func(t Template) bool { return t.ID == id })
}

// Find returns the template with an id.
func (l *Library) Find(id string) (Template, error) {
	if i := l.index(id); i >= 0 {
		return l.All[i], nil
	}
	var ids []string
	for _, t := range l.All {
		ids = append(ids, t.ID)
	}
	return Template{}, fmt.Errorf("no template %q\nThe templates are %s.", id, strings.Join(ids, ", "))
}

// Save stores a template, in place of any saved one with its id.
func (l *Library) Save(t Template) error {
	if !regexp.MustCompile(`^[a-z][a-z0-9-]{1,49}$`).MatchString(t.ID) {
		return fmt.Errorf("%q cannot be a template's id\nUse 2 to 50 of a-z, 0-9 and -, with a letter first.", t.ID)
	}
	return l.replace(t.ID, json.RawMessage(jsonedit.Encode(struct {
		Template
		UseCases []string `json:"useCases"` // n-dx expects both lists
		Tags     []string `json:"tags"`
	}{t, []string{}, []string{}})))
}

// Delete removes a saved template.
func (l *Library) Delete(id string) error {
	if _, err := l.Find(id); err != nil {
		return err
	}
	return l.replace(id)
}

func (l *Library) replace(id string, with ...json.RawMessage) error {
	if i := l.index(id); i >= 0 && l.All[i].BuiltIn {
		return fmt.Errorf("%q is built in, and cannot be changed\nSave your own under another id.", id)
	}
	kept := slices.DeleteFunc(l.saved, func(t json.RawMessage) bool { return gjson.GetBytes(t, "id").Str == id })
	return writeFile(l.layout.Abs(l.layout.Templates()), indented(append(kept, with...)), false)
}

// Snapshot returns the hench.* settings that the project's files give, as the Config of a template.
// It leaves out the private ones, since the file of templates is meant to be committed.
func (s *Settings) Snapshot(layout Layout) json.RawMessage {
	config := document{bare: true, text: "{}"}
	for _, setting := range s.Table() {
		if isBelow(setting.Key, "hench") && !setting.Private && slices.Contains(layout.Files(), s.Origin(setting.Key).File) {
			key := Key{base: setting.Key, setting: setting}
			config.set(key, s.valueOf(key))
		}
	}
	return json.RawMessage(config.text)
}

// Assignment is one of a template's settings.
type Assignment struct {
	Key   Key
	Value string // JSON
}

// Assignments checks a template's settings and lists them. It skips those that are private or unknown, and returns their names.
func (t Template) Assignments() (assignments []Assignment, skipped []string, err error) {
	var walk func(name string, value gjson.Result)
	walk = func(name string, value gjson.Result) {
		if name == maxTokensKey { // only n-dx writes maxTokens in a template, and means the limit on a reply
			name = replyCapKey
		}
		switch key, unknown := LookUp(name); {
		case value.Type == gjson.Null:
		case unknown != nil && value.IsObject():
			value.ForEach(func(key, child gjson.Result) bool {
				walk(name+"."+key.Str, child)
				return err == nil
			})
		case unknown != nil || key.setting.Private:
			skipped = append(skipped, name)
		default:
			var checked string
			checked, err = key.check(value.Get("@ugly").Raw)
			assignments = append(assignments, Assignment{key, checked})
		}
	}
	walk("hench", gjson.ParseBytes(t.Config))
	if err != nil {
		return nil, nil, fmt.Errorf("template %q: %w", t.ID, err)
	}
	return assignments, skipped, nil
}

// Apply sets the assignments in the project's settings file. It returns a sentence for each that a later file overrides.
func (e *Editor) Apply(assignments []Assignment) (overridden []string, err error) {
	if e.config.fault != nil {
		return nil, e.config.fault
	}
	for _, a := range assignments {
		e.config.set(a.Key, a.Value)
		for _, later := range e.documents()[1:] {
			if len(later.spellings(a.Key)) > 0 {
				overridden = append(overridden, fmt.Sprintf("%s also sets %s, and wins", later.name, a.Key))
			}
		}
	}
	return overridden, nil
}
