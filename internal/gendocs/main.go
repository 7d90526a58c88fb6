// Gendocs writes a release's man pages and completions into the folder that it is given,
// under PROGRAM/man1 and PROGRAM/completions. Its test keeps docs/commands.md current.
// It is a program of its own so that hench does not link a Markdown parser.
package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"

	"hench/internal/cli"
)

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "Usage: go run ./internal/gendocs FOLDER")
		os.Exit(2)
	}
	if err := generate(os.Args[1]); err != nil {
		fmt.Fprintln(os.Stderr, "gendocs:", err)
		os.Exit(1)
	}
}

func generate(dir string) error {
	hench, gnhf, fleet := cli.Programs()
	return errors.Join(writeFiles(hench, dir), writeFiles(gnhf, dir), writeFiles(fleet, dir))
}

func writeFiles(root *cobra.Command, dir string) error {
	name := root.Name()
	man, completions := filepath.Join(dir, name, "man1"), filepath.Join(dir, name, "completions")
	if err := errors.Join(os.RemoveAll(man), os.MkdirAll(man, 0o777), os.MkdirAll(completions, 0o777)); err != nil {
		return err
	}
	for _, cmd := range tree(root) {
		cmd.Example, cmd.Long = splitHelp(cmd)
		cmd.Long, cmd.DisableAutoGenTag = escape(cmd.Long), true
	}
	return errors.Join(
		doc.GenManTree(root, &doc.GenManHeader{Source: "hench", Manual: "hench manual"}, man),
		root.GenBashCompletionFileV2(filepath.Join(completions, name+".bash"), true),
		root.GenZshCompletionFile(filepath.Join(completions, "_"+name)),
		root.GenFishCompletionFile(filepath.Join(completions, name+".fish"), true),
		root.GenPowerShellCompletionFileWithDesc(filepath.Join(completions, name+".ps1")),
	)
}

// tree lists a command and those under it that its help shows, parents first.
func tree(cmd *cobra.Command) []*cobra.Command {
	all := []*cobra.Command{cmd}
	for _, sub := range cmd.Commands() {
		if !sub.Hidden {
			all = append(all, tree(sub)...)
		}
	}
	return all
}

// splitHelp parts the examples with which a command's help opens from the text after them.
func splitHelp(cmd *cobra.Command) (examples, text string) {
	examples, text, _ = strings.Cut(cmd.Long, "\n\n")
	return strings.ReplaceAll(strings.TrimSpace(examples), "\n  ", "\n"), strings.TrimSpace(text)
}

// escape keeps Markdown from taking plain text for markup. Code spans stay code spans.
func escape(text string) string {
	parts := strings.Split(text, "`")
	for i := 0; i < len(parts); i += 2 {
		parts[i] = strings.NewReplacer(`\`, `\\`, "<", `\<`, "*", `\*`).Replace(parts[i])
	}
	return strings.Join(parts, "`")
}
