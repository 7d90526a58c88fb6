package main

import (
	"strings"

	"github.com/spf13/cobra"

	"hench/internal/cli"
)

// tree lists a command and the commands that it offers, parents first and in the order of its help.
func tree(cmd *cobra.Command) []*cobra.Command {
	all := []*cobra.Command{cmd}
	for _, group := range cli.CommandGroups(cmd) {
		for _, sub := range group.Commands {
			all = append(all, tree(sub)...)
		}
	}
	return all
}

// examples returns a command's examples as a block of Markdown.
func examples(cmd *cobra.Command) string {
	return "```sh\n" + strings.ReplaceAll(strings.TrimSpace(cmd.Example), "\n  ", "\n") + "\n```"
}

// escape keeps Markdown from taking plain text for markup. Code spans stay code spans.
func escape(text string) string {
	parts := strings.Split(text, "`")
	for i := 0; i < len(parts); i += 2 {
		parts[i] = strings.NewReplacer(`\`, `\\`, "<", `\<`, "*", `\*`).Replace(parts[i])
	}
	return strings.Join(parts, "`")
}
