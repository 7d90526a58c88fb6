package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"hench/internal/cli"
	fleetcli "hench/internal/fleet/cli"
)

// allCommands returns the commands of the three programs, with no flag set.
func allCommands() []*cobra.Command {
	hench, gnhf := cli.Programs()
	return slices.Concat(tree(hench), tree(gnhf), tree(fleetcli.Program()))
}

// execute runs a command of a fresh program, with words before and after the command's own, and returns its output.
func execute(t *testing.T, path string, before []string, after ...string) string {
	t.Helper()
	commands := allCommands()
	root := commands[slices.IndexFunc(commands, func(cmd *cobra.Command) bool { return cmd.CommandPath() == path })].Root()
	var out strings.Builder
	root.SetOut(&out)
	root.SetErr(&out)
	root.SetArgs(slices.Concat(before, strings.Fields(path)[1:], after))
	if err := root.Execute(); err != nil {
		t.Fatalf("%s: %v", path, err)
	}
	return out.String()
}

var flagLine = regexp.MustCompile(`(?m)^  (?:-\w, )?--([a-z-]+)`)

func flagsIn(help string) (names []string) {
	for _, match := range flagLine.FindAllStringSubmatch(help, -1) {
		names = append(names, match[1])
	}
	return names
}

func TestEachHelpIsCalm(t *testing.T) {
	for _, cmd := range allCommands() {
		path := cmd.CommandPath()
		short, all := execute(t, path, nil, "--help"), execute(t, path, nil, "--help-all")
		description, rest, _ := strings.Cut(short, "\nExamples:\n")
		firstExample, _, _ := strings.Cut(rest, "\n")
		if !strings.HasPrefix(description, cmd.Short+".\n") || !strings.HasPrefix(firstExample, "  ") || !strings.Contains(firstExample, path) {
			t.Errorf("`%s --help` must have a description, and then an Example that is indented by two spaces:\n%s", path, short)
		}
		if shown := len(flagsIn(short)); shown > 30 {
			t.Errorf("`%s --help` shows %d flags", path, shown)
		}
		if len(all) > len(short) && !strings.Contains(short, "--help-all") {
			t.Errorf("`%s --help` does not point to --help-all", path)
		}
		groups := cli.FlagGroups(cmd)
		for _, group := range groups {
			if len(groups) > 1 && group.Title == "Flags" {
				t.Errorf("%s has flags with no topic: %v", path, group.Flags)
			}
			for _, flag := range group.Flags {
				if !strings.Contains(all, "\n  "+flag.Name+" ") {
					t.Errorf("`%s --help-all` lacks %s", path, flag.Name)
				}
			}
		}
		if name := regexp.MustCompile(`(?i)n-?dx|gnhf`).FindString(all); name != "" && path != "gnhf" {
			t.Errorf("`%s --help-all` names %s", path, name)
		}
	}
}

func TestAFlagWithNoEffectIsAcceptedAndNotOffered(t *testing.T) {
	for path, names := range map[string]string{
		"hench goal":        "parallel gate-jobs gate-each meteor-frequency",
		"gnhf":              "parallel gate-jobs gate-each meteor-frequency",
		"hench revise":      "gate-each",
		"hench undo":        "issues label",
		"hench doctor":      "max-time until idle-timeout token-budget gate-jobs",
		"hench task add":    "issues label",
		"hench task update": "issues label",
		"hench task log":    "issues label",
		"hench-fleet run":   "agent provider fallback-model permission-mode sandbox worktree in-place no-rollback push gate-each auto yes",
	} {
		offered := flagsIn(execute(t, path, nil, "--help-all"))
		completions := execute(t, path, []string{cobra.ShellCompNoDescRequestCmd}, "--")
		if !strings.Contains(completions, "--help\n") {
			t.Errorf("%s completes no flags: %s", path, completions)
		}
		commands := allCommands()
		cmd := commands[slices.IndexFunc(commands, func(cmd *cobra.Command) bool { return cmd.CommandPath() == path })]
		for name := range strings.FieldsSeq(names) {
			if slices.Contains(offered, name) || strings.Contains(completions, "--"+name+"\n") || strings.Contains(string(manPage(cmd)), `\fB--`+name+" ") {
				t.Errorf("%s offers --%s", path, name)
			}
			if cmd.Flag(name) == nil {
				t.Errorf("%s no longer accepts --%s", path, name)
			}
		}
	}
	if !slices.Contains(flagsIn(execute(t, "hench task list", nil, "--help")), "issues") {
		t.Error("hench task list does not offer --issues")
	}
}

func TestEachFileOfDetailsBelongsToACommand(t *testing.T) {
	details := map[string]string{}
	for _, cmd := range allCommands() {
		details[cli.Slug(cmd)+".md"] = cli.Details(cmd)
	}
	for _, dir := range []string{"../cli/details", "../fleet/cli/details"} {
		files, err := os.ReadDir(dir)
		if err != nil {
			t.Fatal(err)
		}
		for _, file := range files {
			if details[file.Name()] == "" {
				t.Errorf("no command shows %s", filepath.Join(dir, file.Name()))
			}
		}
	}
}
