package tools

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"hench/internal/git"
	"hench/internal/guard"
	"hench/internal/proc"
)

// project is a git checkout with a backlog, a secret, and links to both and to a folder outside.
type project struct {
	*Box
	dir, outside string
}

func newProject(t testing.TB, adjust ...func(*Config)) project {
	t.Helper()
	top, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	p := project{dir: filepath.Join(top, "project"), outside: filepath.Join(top, "outside")}
	for name, content := range map[string]string{
		"main.go": "package main\n", "sub/a.txt": "alpha\n", ".rex/prd.json": "{}\n", ".hench/config.json": "{}\n",
		"secrets/key": "hidden\n", ".env": "hidden\n", "../outside/file": "outside\n", ".gitignore": "build/\n*.log\n",
	} {
		p.put(t, name, content)
	}
	for link, target := range map[string]string{
		"out": p.outside, "backlog": ".rex", "keys": "secrets", "dangling": ".rex/new", "loop": "loop",
		"alias": filepath.Join(p.dir, "sub/a.txt"),
	} {
		if err := os.Symlink(target, filepath.Join(p.dir, link)); err != nil {
			t.Skip("no symbolic links:", err)
		}
	}
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Setenv("HOME", p.outside)
	must(t, exec.Command("git", "init", "-q", p.dir).Run())
	repo, err := git.Open(t.Context(), p.dir)
	must(t, err)
	config := Config{
		Guard: guard.Policy{Root: p.dir, Protected: []string{".rex", ".hench/config.json", ".git"}, Blocked: []string{"secrets/**", "**/.env"}},
		Repo:  repo, Runner: proc.Direct{}, CommandTimeout: time.Minute, MaxFileSize: 1 << 20,
	}
	for _, f := range adjust {
		f(&config)
	}
	p.Box, err = New(config)
	must(t, err)
	t.Cleanup(func() { must(t, p.Close()) })
	return p
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (p project) put(t testing.TB, name, content string) {
	t.Helper()
	file := filepath.Join(p.dir, name)
	must(t, os.MkdirAll(filepath.Dir(file), 0o755))
	must(t, os.WriteFile(file, []byte(content), 0o644))
}

func (p project) holds(t *testing.T, name, want string) {
	t.Helper()
	file := name
	if !filepath.IsAbs(name) {
		file = filepath.Join(p.dir, name)
	}
	if got, err := os.ReadFile(file); err != nil || string(got) != want {
		t.Errorf("%s holds %q (%v), want %q", name, got, err, want)
	}
}

// input is a call's parameters as a model might send them, right or wrong.
type input map[string]any

func (p project) do(name string, in input) Output {
	data, _ := json.Marshal(in)
	return p.Call(context.Background(), name, data)
}

// expect checks that out starts with the first part and holds the others.
func expect(t *testing.T, out Output, start string, parts ...string) {
	t.Helper()
	wantError := strings.HasPrefix(start, "[GUARD]") || strings.HasPrefix(start, "[ERROR]")
	lacks := func(part string) bool { return !strings.Contains(out.Text, part) }
	if out.IsError != wantError || !strings.HasPrefix(out.Text, start) || slices.ContainsFunc(parts, lacks) {
		t.Errorf("got %q (error: %v), want %q with %q", clip(out.Text, 1000), out.IsError, start, parts)
	}
}

func exactly(t *testing.T, out Output, want string) {
	t.Helper()
	if out != (Output{Text: want}) {
		t.Errorf("got %+v, want %q", out, want)
	}
}

type fakeBacklog struct {
	calls []string
	err   error
}

func (f *fakeBacklog) note(words ...string) error {
	f.calls = append(f.calls, strings.Join(words, "|"))
	return f.err
}

func (f *fakeBacklog) SetStatus(status, resolution, detail string) (string, error) {
	return "held", f.note(status, resolution, detail)
}
func (f *fakeBacklog) Log(event, detail string) error { return f.note(event, detail) }
func (f *fakeBacklog) AddSubtask(title, description, priority string) (string, error) {
	return "t9", f.note(title, description, priority)
}

func TestToolsOnOffer(t *testing.T) {
	const looking = "read_file* list_directory* search_files* run_command git"
	for want, adjust := range map[string]func(*Config){
		looking:                           func(c *Config) { c.Guard.ReadOnly, c.Backlog = true, &fakeBacklog{} },
		looking + " write_file edit_file": func(*Config) {},
		looking + " write_file edit_file rex_update_status rex_append_log rex_add_subtask": func(c *Config) { c.Backlog = &fakeBacklog{} },
	} {
		var names []string
		for _, spec := range newProject(t, adjust).Specs() {
			if spec.ReadOnly {
				spec.Name += "*"
			}
			names = append(names, spec.Name)
		}
		if got := strings.Join(names, " "); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestSchema(t *testing.T) {
	got := tool{params: []param{
		{name: "a", Kind: text, need: required, About: "A.", Enum: []string{"x"}}, {name: "b", Kind: integer, About: "B."},
	}}.schema()
	want := `{"type":"object","properties":{"a":{"type":"string","description":"A.","enum":["x"]},` +
		`"b":{"type":"integer","description":"B."}},"required":["a"]}`
	if string(got) != want {
		t.Errorf("got %s", got)
	}
}

func TestBadCalls(t *testing.T) {
	p := newProject(t, func(c *Config) { c.Backlog = &fakeBacklog{} })
	for _, tt := range []struct{ tool, input, want string }{
		{"grep", `{}`, "The tools are: read_file, "},
		{"read_file", `{"path": "main`, "not a JSON object"},
		{"read_file", `["main.go"]`, "not a JSON object"},
		{"read_file", ``, `"path" is missing. read_file takes: path, offset (optional), limit (optional).`},
		{"read_file", `{"path": null}`, `"path" is missing`},
		{"read_file", `{"path": ""}`, "something in it"},
		{"read_file", `{"path": 3}`, `"path" must be a string, not 3`},
		{"read_file", `{"file": "main.go"}`, `no parameter "file"`},
		{"read_file", `{"path": "main.go", "offset": -1}`, "whole number"},
		{"write_file", `{"path": "main.go"}`, `"content" is missing`},
		{"edit_file", `{"path": "main.go", "old_string": "main"}`, `"new_string" is missing`},
		{"list_directory", `{"recursive": "yes"}`, "true or false"},
		{"rex_update_status", `{"status": "done"}`, "one of pending, in_progress, completed"},
	} {
		expect(t, p.Call(t.Context(), tt.tool, json.RawMessage(tt.input)), "[ERROR]", tt.want)
	}
	p.holds(t, "main.go", "package main\n")
	exactly(t, p.do("read_file", input{"path": "main.go", "offset": nil}), "package main\n")
}

func TestRexTools(t *testing.T) {
	backlog := &fakeBacklog{}
	p := newProject(t, func(c *Config) { c.Backlog = backlog })
	exactly(t, p.do("rex_update_status", input{"status": "completed", "resolutionType": "code-change", "detail": "d"}), "held")
	exactly(t, p.do("rex_append_log", input{"event": "e", "detail": "d"}), "Logged e.")
	exactly(t, p.do("rex_add_subtask", input{"title": "t", "description": "d", "priority": "low"}), "Added the subtask t9.")
	if want := []string{"completed|code-change|d", "e|d", "t|d|low"}; !slices.Equal(backlog.calls, want) {
		t.Errorf("got %q", backlog.calls)
	}
	backlog.err = errors.New("locked")
	expect(t, p.do("rex_append_log", input{"event": "e"}), "[ERROR] locked")
}

func TestNewRefusesBadConfig(t *testing.T) {
	for want, config := range map[string]Config{
		"hench.guard.blockedPaths": {Guard: guard.Policy{Root: t.TempDir(), Blocked: []string{"a["}}},
		"open the checkout":        {Guard: guard.Policy{Root: filepath.Join(t.TempDir(), "gone")}},
	} {
		if _, err := New(config); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
