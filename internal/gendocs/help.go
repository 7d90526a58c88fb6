package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// tree lists a command and those under it that are not hidden, parents first.
func tree(cmd *cobra.Command) []*cobra.Command {
	all := []*cobra.Command{cmd}
	for _, sub := range cmd.Commands() {
		if !sub.Hidden {
			all = append(all, tree(sub)...)
		}
	}
	return all
}

// slug names a command's man page, and its anchor in the reference.
func slug(cmd *cobra.Command) string { return strings.ReplaceAll(cmd.CommandPath(), " ", "-") }

// splitHelp returns, as Markdown, the examples with which a command's help opens and the text after them.
func splitHelp(cmd *cobra.Command) (examples, text string) {
	examples, text, _ = strings.Cut(cmd.Long, "\n\n")
	examples = strings.ReplaceAll(strings.TrimSpace(examples), "\n  ", "\n")
	return "```sh\n" + examples + "\n```", escape(strings.TrimSpace(text))
}

// option is a flag, in Markdown.
type option struct{ name, effect string }

func options(cmd *cobra.Command) []option {
	var all []option
	add := func(f *pflag.Flag) {
		if f.Hidden {
			return
		}
		value, effect := pflag.UnquoteUsage(f)
		name := strings.TrimSpace("--" + f.Name + " " + value)
		if f.Shorthand != "" {
			name = "-" + f.Shorthand + ", " + name
		}
		if !slices.Contains([]string{"", "0", "0s", "false", "[]"}, f.DefValue) {
			effect += " (default `" + f.DefValue + "`)"
		}
		all = append(all, option{"`" + name + "`", escape(effect)})
	}
	cmd.NonInheritedFlags().VisitAll(add)
	cmd.InheritedFlags().VisitAll(add)
	return all
}

// escape keeps Markdown from taking plain text for markup. Code spans stay code spans.
func escape(text string) string {
	parts := strings.Split(text, "`")
	for i := 0; i < len(parts); i += 2 {
		parts[i] = strings.NewReplacer(`\`, `\\`, "<", `\<`, "*", `\*`).Replace(parts[i])
	}
	return strings.Join(parts, "`")
}
