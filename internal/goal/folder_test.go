package goal

import (
	"os"
	"path/filepath"
	"testing"

	"hench/internal/git"
)

func TestARunTakenOverBelongsToItsCheckout(t *testing.T) {
	common := t.TempDir()
	checkout := func() Folders {
		return Folders{Names: Gnhf, Repo: &git.Repo{CommonDir: common, GitDir: t.TempDir()}, Project: t.TempDir(), Runs: ".gnhf/runs"}
	}
	first, second, id := checkout(), checkout(), RunID("ship it")
	dir := filepath.Join(first.Project, first.Runs, id)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		promptFile: "ship it", baseFile: "abc\r\n", stopFile: "\ufeff shipped \r\n",
		"iteration-9.jsonl": "", "iteration-10.jsonl": "", "iteration-11.cut-short.jsonl": "",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}

	if f, err := first.Open(t.Context(), id); err != nil || f.Steps != 10 || f.Base != "abc" || f.StopWhen != "shipped" {
		t.Fatalf("got %+v, %v", f, err)
	}
	if plan, err := first.OnCurrentBranch("ship it"); err != nil || plan != (Plan{ID: id, Resume: true}) {
		t.Errorf("in its own checkout: %+v, %v", plan, err)
	}
	if plan, err := second.OnCurrentBranch("ship it"); err != nil || plan != (Plan{ID: id + "-1"}) {
		t.Errorf("in another checkout: %+v, %v", plan, err)
	}
}
