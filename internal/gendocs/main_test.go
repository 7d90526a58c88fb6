package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestEachProgramGetsManPagesAndCompletions(t *testing.T) {
	dir := t.TempDir()
	if err := generate(dir); err != nil {
		t.Fatal(err)
	}
	for file, want := range map[string]string{
		"hench/man1/hench-task-add.1":              ".SH EXAMPLES\n.EX\nhench task add ",
		"hench/man1/hench-undo.1":                  "your reason.\n\n\n.SH EXAMPLES",
		"hench/man1/hench-run.1":                   ".SS What a run needs",
		"gnhf/man1/gnhf.1":                         "--stop-when",
		"hench-fleet/man1/hench-fleet-worker.1":    "--slots",
		"hench/completions/_hench":                 "#compdef hench",
		"gnhf/completions/gnhf.fish":               "complete -c gnhf",
		"hench-fleet/completions/hench-fleet.bash": "__start_hench-fleet hench-fleet",
	} {
		if got, err := os.ReadFile(filepath.Join(dir, file)); !strings.Contains(string(got), want) {
			t.Errorf("%s lacks %q (error: %v)", file, want, err)
		}
	}
}
