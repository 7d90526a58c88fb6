package claude

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"hench/internal/agent"
)

func TestUsersAllowRulesReachTheJudge(t *testing.T) {
	a := New(agent.Options{Args: []string{"--allowedTools", "Bash(git push:*),Read Bash(docker compose *) Bash(make deploy),", "Bash(gh * view:*) Edit(a b) Bash"}})
	j := a.judge(agent.Request{}, object{})
	if want := []string{"git push", "docker compose"}; !slices.Equal(j.Policy.Allowed, want) {
		t.Errorf("the guard allows %q, want %q", j.Policy.Allowed, want)
	}
	if want := []commandPattern{"make deploy", "gh * view *", "*"}; !slices.Equal(j.Patterns, want) {
		t.Errorf("the patterns are %q, want %q", j.Patterns, want)
	}
	for line, want := range map[string]bool{"gh pr view 3": true, "gh pr merge 3": false, "true; gh pr view 3": false} {
		if got := commandPattern("gh * view *").mayMatch(line); got != want {
			t.Errorf("%q: got %v", line, got)
		}
	}
}

func TestWhichQuestionsNeedAPerson(t *testing.T) {
	j := judge{Asked: commandPatterns([]string{"Bash(make clean:*)", "Edit(.npmrc)"})}
	for line, want := range map[string]bool{
		"echo a > .npmrc": false, "rm -f .pre-commit-config.yaml": false, "make all > .npmrc": false,
		"for i in 1; do make  clean; done": true, "rm -fr ../..": true, "rm --recursive .": true, "cd src && rm *": true, `rm "$A"/b`: true,
	} {
		call := hookCall{Tool: "Bash", Input: toolInput{Command: line}, Suggestions: []json.RawMessage{}}
		if got := j.needsPerson(call); got != want {
			t.Errorf("%q: got %v", line, got)
		}
		if call.Mode = "plan"; !j.needsPerson(call) {
			t.Errorf("%q is approved in plan mode", line)
		}
	}
}

func TestAnchored(t *testing.T) {
	for _, tc := range []struct{ rule, dir, want string }{
		{"Edit(/src/**)", "/a/b", "Edit(//a/b/src/**)"},
		{"Read(/.env)", `C:\a\b`, "Read(//c/a/b/.env)"},
		{"Read(//etc/**)", "/a", "Read(//etc/**)"},
		{"Edit(./src)", "/a", "Edit(./src)"},
		{"Bash(/bin/ls:*)", "/a", "Bash(/bin/ls:*)"},
	} {
		if got := anchored(tc.rule, tc.dir); got != tc.want {
			t.Errorf("%q from %q is %q, want %q", tc.rule, tc.dir, got, tc.want)
		}
	}
}

func TestWithoutHooksTheListedCommandsAreRules(t *testing.T) {
	t.Setenv("CLAUDE_CONFIG_DIR", t.TempDir())
	for _, tc := range []struct {
		args   []string
		judged bool
	}{
		{nil, true},
		{[]string{"--bare"}, false},
		{[]string{`--settings={"disableAllHooks":true}`}, false},
	} {
		req := agent.Request{Dir: t.TempDir()}
		path := filepath.Join(t.TempDir(), "judge.json")
		settings, err := New(agent.Options{Args: tc.args}).callSettings(req, path)
		_, missing := os.Stat(path)
		if listed := slices.Contains(rulesOf(settings, "allow"), "Bash(go test:*)"); err != nil || listed == tc.judged || (missing == nil) != tc.judged {
			t.Errorf("with %q, got %v, %v; the judge's file: %v", tc.args, settings, err, missing)
		}
	}
}

func TestUnreadableSettingsEndTheRun(t *testing.T) {
	for _, value := range []string{"missing.json", "{broken"} {
		_, err := New(agent.Options{Args: []string{"--settings", value}}).Call(t.Context(), agent.Request{Dir: t.TempDir()})
		if e, ok := errors.AsType[*agent.Error](err); !ok || e.Class != agent.Permanent {
			t.Errorf("%s: got %v, want a permanent error", value, err)
		}
	}
}
