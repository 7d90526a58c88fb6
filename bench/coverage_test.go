package main

import (
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"
)

func TestEveryCommandAndToolHasARow(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the lab needs a POSIX shell")
	}
	l := &lab{root: t.TempDir()}
	if err := l.install(); err != nil {
		t.Fatal(err)
	}
	// Not l.build, whose settings would leave the packages that other tests have compiled unused.
	if out, err := exec.CommandContext(t.Context(), "go", "build", "-o", l.bin("hench"), "hench/cmd/hench").CombinedOutput(); err != nil {
		t.Fatalf("build hench: %v\n%s", err, out)
	}

	rows := slices.Concat(reads(), writes(), controls(), removals())
	commands := commandsUnder(t, l)
	if !slices.Contains(commands, "task add") {
		t.Fatalf("the help lists only %q", commands)
	}
	for _, command := range commands {
		if !slices.ContainsFunc(rows, func(p probe) bool { return strings.HasPrefix(p.line+" ", command+" ") }) {
			t.Errorf("`hench %s` has no row in commands.go", command)
		}
	}

	session, _, err := l.connect(t.Context(), l.root)
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	for tool, err := range session.Tools(t.Context(), nil) {
		if err != nil {
			t.Fatal(err)
		}
		if !slices.ContainsFunc(tools(), func(c toolCall) bool { return c.tool == tool.Name }) {
			t.Errorf("the tool %s has no row in mcp.go", tool.Name)
		}
	}
}

// commandsUnder lists the commands that have no subcommands, as the help gives them.
func commandsUnder(t *testing.T, l *lab, path ...string) (commands []string) {
	help, err := l.output(t.Context(), l.root, slices.Concat([]string{"hench"}, path, []string{"--help"})...)
	if err != nil {
		t.Fatal(err)
	}
	_, list, isGroup := strings.Cut(help, "Available Commands:\n")
	if !isGroup {
		return []string{strings.Join(path, " ")}
	}
	list, _, _ = strings.Cut(list, "\n\n")
	for line := range strings.Lines(list) {
		commands = append(commands, commandsUnder(t, l, append(slices.Clip(path), strings.Fields(line)[0])...)...)
	}
	return commands
}
