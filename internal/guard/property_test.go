package guard_test

import (
	"flag"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"hench/internal/shell"
)

// contexts are ways to run a command. %s takes it as it is, and %q in quotes.
var contexts = []string{
	"%s\n", "ls; %s\n", "true && {\n%s\n}", "false || (\n%s\n)", "{\n%s\n} | cat", "{\n%s\n} &", "{\n%s\n} > /tmp/log 2>&1", "echo \"$(\n%s\n)\"",
	"cat <(\n%s\n)", "x=$(\n%s\n)", "if true; then\n%s\nfi", "if false; then :; else\n%s\nfi", "for n in 1 2; do\n%s\ndone", "while true; do\n%s\ndone",
	"case a in a)\n%s\n;; esac", "step() {\n%s\n}; step", "time {\n%s\n}",
	"sh -c %q", "bash -euo pipefail -c %q", "eval %q", "trap %q EXIT", "env A=1 timeout 5 bash -c %q", "nohup nice -n 1 sh -c %q", "ls | xargs -n1 sh -c %q",
	"uv run bash -c %q", "bash <<< %q", "line=%q; sh -c \"$line\"",
}

func inContexts(t *rapid.T, line string) string {
	for _, context := range rapid.SliceOfN(rapid.SampledFrom(contexts), 1, 3).Draw(t, "contexts") {
		if strings.Contains(context, "%q") {
			line = strings.Replace(context, "%q", shell.Join(line), 1)
		} else {
			line = fmt.Sprintf(context, line)
		}
	}
	return line
}

func TestVerdictHoldsInAnyContext(t *testing.T) {
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == "0" {
		must(t, flag.Set("rapid.seed", "1"))
		must(t, flag.Set("rapid.checks", "2000"))
	}
	p := newPolicy(t)
	p.Confined, p.Protected = true, nil
	ordinary, outward := ordinaryCommands(t), outwardCommands(t)
	rapid.Check(t, func(t *rapid.T) {
		line := inContexts(t, rapid.SampledFrom(ordinary).Draw(t, "ordinary"))
		if err := check(p, line); err != nil {
			t.Fatalf("%s\n%v", line, err)
		}
		line = inContexts(t, rapid.SampledFrom(outward).Draw(t, "outward").line)
		if check(p, line) == nil {
			t.Fatalf("allowed:\n%s", line)
		}
	})
}

// FuzzCheck checks that no text makes the guard panic, or hides a command that comes before it.
func FuzzCheck(f *testing.F) {
	for _, line := range ordinaryCommands(f) {
		f.Add(line)
	}
	p := newPolicy(f)
	f.Fuzz(func(t *testing.T, line string) {
		_ = check(p, line)
		if check(p, "git push\n"+line) == nil {
			t.Errorf("git push is allowed before %q", line)
		}
	})
}
