package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const (
	header   = "package calc\n\nimport \"testing\"\n\n"
	testOne  = "func TestOne(t *testing.T) {\n\tif One() != 1 {\n\t\tt.Fail()\n\t}\n}\n"
	testTwo  = "func TestTwo(t *testing.T) {\n\tif Two() != 2 {\n\t\tt.Fail()\n\t}\n}\n"
	calcFile = "package calc\n\nfunc One() int { return 1 }\n"
)

// history is a repo's commits, each with its reference label. The first has no parent, and is not replayed.
var history = []struct {
	want  label
	files map[string]string
}{
	{"", map[string]string{"go.mod": "module calc\n\ngo 1.21\n", "calc.go": calcFile, "calc_test.go": header + testOne}},
	{noCode, map[string]string{"README.md": "# calc\n"}},
	{newTest, map[string]string{"calc.go": calcFile + "func Two() int { return 2 }\n", "calc_test.go": header + testOne + testTwo}},
	{noNewTest, map[string]string{"calc.go": calcFile + "func Two() int { return One() + One() }\n"}},
	{changedTests, map[string]string{
		"calc.go":      calcFile + "func Two() int { return 22 }\n",
		"calc_test.go": header + testOne + strings.Replace(testTwo, "2", "22", 1),
	}},
	{passedOver, map[string]string{"calc.go": calcFile}},
}

func makeRepo(t *testing.T) string {
	t.Helper()
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("no shell")
	}
	dir := t.TempDir()
	l, err := newLab(t.Context(), dir, false)
	if err != nil {
		t.Fatal(err)
	}
	defer l.remove(l.root)
	for _, c := range history {
		for name, text := range c.files {
			if err := writeFile(filepath.Join(dir, name), text); err != nil {
				t.Fatal(err)
			}
		}
		if _, err := l.shell(dir).output(t.Context(), "sh", "-c", "git init -q && git add . && git commit -qm 'Change it'"); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestReplay(t *testing.T) {
	runs := filepath.Join(t.TempDir(), "runs")
	opts := parseOptions([]string{"-repo", makeRepo(t), "-test", "go test ./...", "-results", filepath.Dir(runs)})
	var out strings.Builder
	results, err := replayAll(t.Context(), opts, &out)
	if err != nil || len(results) != len(history)-1 {
		t.Fatalf("%d results, error %v\n%s", len(results), err, &out)
	}
	for i, r := range results {
		want := history[i+1].want
		if r.Reference.Label != want || want != passedOver && (r.Run.label() != want || r.Run.GateMs == 0) {
			t.Errorf("want %s, got %s", want, r)
		}
	}
	if err := summarize(&out, results); err != nil {
		t.Errorf("%v\n%s", err, &out)
	}

	// A whole run that is repeated would write its log again.
	logs, _ := filepath.Glob(filepath.Join(runs, "*.log"))
	if len(logs) == 0 {
		t.Fatal("no run left a log")
	}
	for _, log := range logs {
		if err := os.Remove(log); err != nil {
			t.Fatal(err)
		}
	}
	opts.reverse = true
	results, err = replayAll(t.Context(), opts, &out)
	if err != nil || len(results) != 1 || !results[0].refused() {
		t.Errorf("want one reversed commit that is refused, got error %v\n%s", err, &out)
	}
	if logs, _ = filepath.Glob(filepath.Join(runs, "*.log")); len(logs) > 0 {
		t.Errorf("the second replay repeated %q", logs)
	}
}

func TestEachMissedTargetFails(t *testing.T) {
	forward := func(ref reference, run henchRun) result {
		return result{Commit: commit{Hash: "0123456789"}, Reference: ref, Run: &run}
	}
	reversed := func(run henchRun) result {
		r := forward(reference{Label: newTest}, run)
		r.Reversed = true
		return r
	}
	shown := reference{Label: newTest}
	for name, tt := range map[string]struct {
		result result
		missed bool
	}{
		"agreement":              {forward(shown, henchRun{Trailer: "new-test (TestOne)", Landed: true, Calls: 1}), false},
		"another label":          {forward(shown, henchRun{Trailer: "no-new-test", Landed: true, Calls: 1}), true},
		"unchecked":              {forward(shown, henchRun{Trailer: "unchecked", Landed: true, Calls: 1}), true},
		"unchecked inline tests": {forward(reference{Label: newTest, InlineTests: true}, henchRun{Trailer: "unchecked", Landed: true, Calls: 1}), false},
		"a lost file":            {forward(shown, henchRun{Trailer: "new-test", Landed: true, Calls: 1, Differs: []string{"a"}}), true},
		"a second call":          {forward(shown, henchRun{Trailer: "new-test", Landed: true, Calls: 2}), true},
		"slow evidence":          {forward(shown, henchRun{Trailer: "new-test", Landed: true, Calls: 1, EvidenceMs: 6000, GateMs: 20000}), true},
		"refused":                {reversed(henchRun{Calls: 2, Reviews: 1}), false},
		"reversed and landed":    {reversed(henchRun{Landed: true, Calls: 1}), true},
		"never reviewed":         {reversed(henchRun{}), true},
	} {
		var out strings.Builder
		if err := summarize(&out, []result{tt.result}); errors.Is(err, errMissedTarget) != tt.missed {
			t.Errorf("%s: error %v\n%s", name, err, &out)
		}
	}
}
