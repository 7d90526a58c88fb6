package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"hench/internal/cli"
	fleetcli "hench/internal/fleet/cli"
)

func TestEachHelpOpensWithAnExampleOfItsCommand(t *testing.T) {
	hench, gnhf := cli.Programs()
	fleet := fleetcli.Program()
	var seen []string
	for _, cmd := range slices.Concat(tree(hench), tree(gnhf), tree(fleet)) {
		path := cmd.CommandPath()
		seen = append(seen, path)
		first, _, _ := strings.Cut(help(t, cmd), "\n")
		if !strings.HasPrefix(first, "  ") || !strings.Contains(first, path) {
			t.Errorf("`%s --help` opens with %q; give the command an Example, indented by two spaces", path, first)
		}
	}
	for _, path := range []string{"hench help", "hench completion zsh", "hench-fleet completion", "hench task add"} {
		if !slices.Contains(seen, path) {
			t.Errorf("`%s` was not checked", path)
		}
	}
}

func help(t *testing.T, cmd *cobra.Command) string {
	t.Helper()
	var out strings.Builder
	root := cmd.Root()
	root.SetOut(&out)
	root.SetArgs(append(strings.Fields(cmd.CommandPath())[1:], "--help"))
	if err := root.Execute(); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestEachProgramGetsManPagesAndCompletions(t *testing.T) {
	dir := t.TempDir()
	if err := generate(dir); err != nil {
		t.Fatal(err)
	}
	for file, want := range map[string]string{
		"hench/man1/hench-task-add.1":              ".SH EXAMPLES\n.EX\nhench task add ",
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
