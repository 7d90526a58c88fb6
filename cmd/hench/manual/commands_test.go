package manual

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"hench/internal/cli"
	fleetcli "hench/internal/fleet/cli"
)

// notOurs are quoted texts that only look like hench's commands and flags.
var notOurs = []string{
	"hench 3: …", "gnhf 3: …", "hench <step>: <summary>", // subjects of commits
	"--dangerously-skip-permissions", "--settings", "--max-budget-usd", "--output-format", // Claude Code's
	"--allowedTools", "--permission-prompt-tool", "--bare", "--safe-mode", // its too
	"--dangerously-bypass-approvals-and-sandbox", "--approval-mode yolo", "--allow-all", "--plugin-dir", // other agents'
	"--snapshot", // goreleaser's
}

var (
	loneFlag     = regexp.MustCompile(`^--([a-z][a-z-]*)`)
	workflowStep = regexp.MustCompile(`^[\s-]*run: `)
)

// TestManualCommandsParse holds every command of the manual to the programs' own, those in the text and
// in blocks of other languages too. An unknown command or flag fails, and so does a flag's missing or bad value.
func TestManualCommandsParse(t *testing.T) {
	t.Parallel()
	for _, page := range readManual(t) {
		for _, text := range slices.Concat(page.scripts, page.quoted) {
			if err := checkQuoted(text); err != nil && !slices.Contains(notOurs, text) {
				t.Errorf("%s: `%s`: %v", page.path, text, err)
			}
		}
	}
	for _, wrong := range []string{
		"hench runs", "hench task close ID", "hench run --lop", "hench run --iterations", "hench run --iterations many", "hench run '",
		"hench-fleet report", "gnhf --loop", `id=$(hench task add A --after B)`, "  - run: hench run --lop", "--lop N",
	} {
		if checkQuoted(wrong) == nil {
			t.Errorf("`%s` passes", wrong)
		}
	}
}

// checkQuoted checks a lone flag, or each call of hench, gnhf or hench-fleet in a piece of shell.
func checkQuoted(text string) error {
	if flag := loneFlag.FindStringSubmatch(text); flag != nil {
		if !slices.ContainsFunc(commandTrees(), func(root *cobra.Command) bool { return hasFlag(root, flag[1]) }) {
			return fmt.Errorf("no command has %s", flag[0])
		}
		return nil
	}
	text = workflowStep.ReplaceAllString(text, "")
	file, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if err != nil {
		if commandTree(strings.Fields(text)[0]) == nil {
			return nil
		}
		return err
	}
	for node := range syntax.Preorder(file) {
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 {
			if err := checkCall(call); err != nil {
				return err
			}
		}
	}
	return nil
}

func checkCall(call *syntax.CallExpr) error {
	root := commandTree(call.Args[0].Lit())
	if root == nil {
		return nil
	}
	args, err := expand.Fields(&expand.Config{}, call.Args[1:]...)
	if err != nil {
		return err
	}
	cmd, rest, err := root.Find(args)
	if err != nil {
		return err
	}
	cmd.InitDefaultHelpFlag()
	cmd.InitDefaultVersionFlag()
	if err := cmd.ParseFlags(rest); err != nil {
		return err
	}
	if cmd.HasSubCommands() && cmd.Flags().NArg() > 0 {
		return fmt.Errorf("%s has no command %q", cmd.CommandPath(), cmd.Flags().Arg(0))
	}
	return nil
}

func commandTrees() []*cobra.Command {
	hench, gnhf := cli.Programs()
	fleet := fleetcli.Program()
	return []*cobra.Command{hench, gnhf, fleet}
}

// commandTree returns a program's commands with no flag set, or nil if the program is not one of hench's.
func commandTree(name string) *cobra.Command {
	if i := slices.Index([]string{"hench", "gnhf", "hench-fleet"}, name); i >= 0 {
		return commandTrees()[i]
	}
	return nil
}

func hasFlag(cmd *cobra.Command, name string) bool {
	cmd.InitDefaultHelpFlag()
	return cmd.Flag(name) != nil || slices.ContainsFunc(cmd.Commands(), func(sub *cobra.Command) bool { return hasFlag(sub, name) })
}
