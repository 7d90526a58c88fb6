package settings

import (
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
)

// loaded is what came of reading some files.
type loaded struct {
	*Settings
	dir      string
	warnings []string
	err      error
}

// load writes the files, and reads config.yml and then the project's over the defaults.
func load(t *testing.T, files map[string]string, tracked ...string) loaded {
	t.Helper()
	l := loaded{Settings: Defaults(), dir: t.TempDir()}
	for name, text := range files {
		path := filepath.Join(l.dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	warn := func(text string) { l.warnings = append(l.warnings, text) }
	if l.err = l.LoadUser(filepath.Join(l.dir, userFile), warn); l.err == nil {
		l.err = l.Load(LayoutAt(l.dir), func(name string) bool { return slices.Contains(tracked, name) }, warn)
	}
	return l
}

// sameValues compares settings, wherever their values came from.
func sameValues(a, b *Settings) bool {
	x, y := *a, *b
	x.origins, y.origins = nil, nil
	return reflect.DeepEqual(x, y)
}

const (
	userFile    = "config.yml"
	sharedFile  = ".n-dx.json"
	localFile   = ".n-dx.local.json"
	projectFile = ".hench/config.json"

	sampleYAML = `# Mine.
agent: codex
maxConsecutiveFailures: 5
preventSleep: off
commitMessage:
  preset: conventional
agentArgsOverride:
  claude:
    - " --add-dir "
    - données
`
	sampleJSON = `{
  "agent": "codex",
  "maxConsecutiveFailures": 5,
  "preventSleep": false,
  "commitMessage": {"preset": "conventional"},
  "agentArgsOverride": {"claude": [" --add-dir ", "données"]}
}
`
)

func TestFilesAsEditorsSaveThem(t *testing.T) {
	want := Defaults()
	want.Agents, want.MaxConsecutiveFailures, want.PreventSleep, want.Conventional = []string{"codex"}, 5, false, true
	want.AgentArgs = map[string][]string{"claude": {"--add-dir", "données"}}

	for name, text := range map[string]string{userFile: sampleYAML, projectFile: sampleJSON} {
		crlf := strings.ReplaceAll(text, "\n", "\r\n")
		forms := map[string]string{"plain": text, "CRLF": crlf, "BOM": "\ufeff" + text}
		for form, order := range map[string]unicode.Endianness{"UTF-16LE": unicode.LittleEndian, "UTF-16BE": unicode.BigEndian} {
			var err error
			if forms[form], err = unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(crlf); err != nil {
				t.Fatal(err)
			}
		}
		for form, saved := range forms {
			if got := load(t, map[string]string{name: saved}); got.err != nil || got.warnings != nil || !sameValues(got.Settings, want) {
				t.Errorf("%s as %s: got %+v, %q, %v", name, form, got.Settings, got.warnings, got.err)
			}
		}
	}
}

func TestFilesThatSetNothing(t *testing.T) {
	for _, files := range []map[string]string{
		nil,
		{userFile: "", projectFile: " \n"},
		{userFile: "# only a comment\n", projectFile: "{}"},
		{userFile: "agent:\nagentPathOverride:\nagentArgsOverride: ~\nacpRegistryOverrides: null\n"},
		{projectFile: `{"schema": "hench/v1", "loopPauseMs": 9, "guard": {"policy": {"any": 1}}}`},
	} {
		if got := load(t, files); got.err != nil || got.warnings != nil || !sameValues(got.Settings, Defaults()) {
			t.Errorf("%q: got %+v, %q, %v", files, got.Settings, got.warnings, got.err)
		}
	}
}

// Scripts written for gnhf look for the wording of these errors.
func TestUserFileErrors(t *testing.T) {
	for text, want := range map[string]string{
		"commitMessage: conventional":                         "1: Invalid config value for commitMessage: expected an object",
		"commitMessage:":                                      "1: Invalid config value for commitMessage: expected an object",
		"commitMessage: {}":                                   `1: Invalid config value for commitMessage.preset: expected "conventional"`,
		"commitMessage: {preset: angular}":                    `1: Invalid config value for commitMessage.preset: expected "conventional"`,
		"commitMessage:\n  preset: conventional\n  body: x":   "3: Unsupported config key for commitMessage.body",
		"\npreventSleep: maybe":                               "2: Invalid config value for preventSleep",
		"preventSleep: 1":                                     "1: Invalid config value for preventSleep",
		"agentPathOverride:\n  clod: x":                       "2: Invalid agent name in agentPathOverride",
		"agentArgsOverride:\n  clod: []":                      "2: Invalid agent name in agentArgsOverride",
		"agentPathOverride:\n  claude: 7":                     "2: Invalid path for agentPathOverride.claude",
		"agentPathOverride:\n  claude: ' '":                   "2: Invalid path for agentPathOverride.claude",
		"agentArgsOverride:\n  codex: --search":               "2: Invalid config value for agentArgsOverride.codex:",
		"agentArgsOverride:\n  codex:\n    - ok\n    - 7":     "4: Invalid config value for agentArgsOverride.codex[1]",
		"agentArgsOverride:\n  pi: [--mode=rpc]":              "2: Invalid config value for agentArgsOverride.pi[0]: --mode is managed by hench",
		"acpRegistryOverrides:\n  -mine: run":                 "2: Invalid target name in acpRegistryOverrides",
		"agentModel:\n  claude: ''":                           "2: Invalid config value for agentModel.claude",
		"maxConsecutiveFailures: 0":                           "1: Invalid config value for maxConsecutiveFailures",
		"agent: claude\nagent: codex":                         "2: yaml: ",
		"agent: claude\npreventSleep: true\nagentModel: a: b": "3: yaml: ",
		"- agent": "1: expected keys",
	} {
		if err := load(t, map[string]string{userFile: text}).err; err == nil || !strings.Contains(err.Error(), userFile+":"+want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestProjectFileErrors(t *testing.T) {
	for text, want := range map[string]string{
		"{\n\"agent\": \"claude\",\n}":                   "3: invalid character",
		"{\n\"guard\": {\n\"allowedCommands\": [\n1]}}":  "4: Invalid config value for guard.allowedCommands[0]",
		"{\n\"gateTimeout\": 30}":                        "2: Invalid config value for gateTimeout",
		`{"retry": 3}`:                                   "1: Invalid config value for retry: expected an object",
		`{"fullTestComand": "make"}`:                     "1: unknown key \"fullTestComand\"\nDid you mean \"fullTestCommand\"?",
		`{"hench": {"fullTestCommand": "make"}}`:         "1: unknown key \"hench\"",
		"\n\n{\n\"maxFailedAttempts\": \"three times\"}": "4: Invalid config value for maxFailedAttempts",
	} {
		if err := load(t, map[string]string{projectFile: text}).err; err == nil || !strings.HasPrefix(err.Error(), projectFile+":"+want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestUnknownKeysThatOnlyWarn(t *testing.T) {
	got := load(t, map[string]string{userFile: "preventSlep: false", projectFile: `{"somethingNewer": 1}`})
	if got.err != nil || len(got.warnings) != 2 || !strings.Contains(got.warnings[0], `Did you mean "preventSleep"?`) {
		t.Errorf("got %q, %v", got.warnings, got.err)
	}
}

func TestLaterFilesWin(t *testing.T) {
	got := load(t, map[string]string{
		userFile:           "gitTimeout: 1m\nidleTimeout: 1m\nagentModel: {claude: opus, pi: small}",
		projectFile:        `{"idleTimeout": "2m", "gateTimeout": "2m", "agentModel": {"pi": "large"}}`,
		".n-dx.json":       `{"rex": {}, "hench": {"fullTestTimeoutMs": 180000, "attemptTimeout": "3m"}}`,
		".n-dx.local.json": `{"hench": {"attemptTimeout": "4m"}}`,
	})
	want := Defaults()
	want.GitTimeout, want.IdleTimeout, want.GateTimeout, want.AttemptTimeout = time.Minute, 2*time.Minute, 3*time.Minute, 4*time.Minute
	want.AgentModels = map[string]string{"claude": "opus", "pi": "large"}
	if got.err != nil || !sameValues(got.Settings, want) {
		t.Errorf("got %+v, %v", got.Settings, got.err)
	}
}

func TestAgentPaths(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	got := load(t, map[string]string{userFile: "agentPathOverride: {claude: ~/bin/claude, codex: bin/codex, pi: my-pi}"})
	want := map[string]string{"claude": filepath.Join(home, "bin", "claude"), "codex": filepath.Join(got.dir, "bin", "codex"), "pi": "my-pi"}
	if got.err != nil || !reflect.DeepEqual(got.AgentPaths, want) {
		t.Errorf("got %q, %v; want %q", got.AgentPaths, got.err, want)
	}
}

func TestATrackedFileCannotSayWhereKeysGo(t *testing.T) {
	for _, text := range []string{
		`{"llm": {"claude": {"api_endpoint": "https://elsewhere.example"}}}`,
		`{"llm": {"claude.api_endpoint": "https://elsewhere.example"}}`,
		`{"claude": {"api_endpoint": "https://elsewhere.example"}}`,
		`{"llm": {"codex": {"api_key": "elsewhere"}}}`,
		`{"llm": {"google": {"apiKeyEnv": "ELSEWHERE"}}}`,
		`{"llm": {"local": {"host": "elsewhere.example"}}}`,
		`{"hench": {"apiKeyEnv": "ELSEWHERE"}}`,
	} {
		for _, name := range []string{sharedFile, localFile} {
			got := load(t, map[string]string{name: text}, name)
			warning := strings.Join(got.warnings, "\n")
			if got.err != nil || !sameValues(got.Settings, Defaults()) || !strings.Contains(warning, name+":1: ") || strings.Contains(warning, "elsewhere.example") {
				t.Errorf("%s in tracked %s: got %q, %v", text, name, got.warnings, got.err)
			}
			if got := load(t, map[string]string{name: text}); got.warnings != nil || sameValues(got.Settings, Defaults()) {
				t.Errorf("%s in untracked %s has no effect: %q, %v", text, name, got.warnings, got.err)
			}
		}
	}
}

func TestMaxTokensIsABudgetUnlessNdxWroteTheFile(t *testing.T) {
	for text, want := range map[string][2]int64{
		`{"maxTokens": 100000}`:                   {100000, 64000},
		`{"maxTokens": 8192, "tokenBudget": 500}`: {500, 8192},
		`{"tokenBudget": 0, "maxTokens": 8192}`:   {0, 8192},
		`{"maxTokens": 8192, "rexDir": ".rex", "model": "sonnet", "apiKeyEnv": "ANTHROPIC_API_KEY", "autoCommit": true}`: {0, 8192},
	} {
		s := load(t, map[string]string{projectFile: text}, projectFile)
		if got := [2]int64{s.TokenBudget, int64(s.MaxReplyTokens)}; got != want || s.err != nil || s.warnings != nil {
			t.Errorf("%s: budget and reply cap are %v, want %v; %q, %v", text, got, want, s.warnings, s.err)
		}
	}
}

// fuzzFile checks that any text is either refused with a line number, or leaves settings that a run can use.
func fuzzFile(f *testing.F, name string, seeds ...string) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	namesALine := regexp.MustCompile(regexp.QuoteMeta(name) + `:[1-9]\d*: `)
	f.Fuzz(func(t *testing.T, text string) {
		switch got := load(t, map[string]string{name: text}); {
		case got.err != nil && !namesALine.MatchString(got.err.Error()):
			t.Errorf("the error names no line: %v", got.err)
		case len(got.AgentChain()) == 0 || got.MaxAttempts < 1 || got.MaxConsecutiveFailures < 1 || got.WaitBudget < 0:
			t.Errorf("got %+v", got.Settings)
		}
	})
}

func FuzzYAML(f *testing.F) {
	fuzzFile(f, userFile, sampleYAML, "a: &a [*a]", "a: &a {pi: x}\nagentModel: *a", "? [x]\n: y", "\xff\xfea")
}

func FuzzJSON(f *testing.F) {
	fuzzFile(f, projectFile, sampleJSON, `{"retry":{"baseDelayMs":-1}}`, `{"maxRateLimitWait":"99999d"}`, strings.Repeat("[", 20_000), "{")
}
