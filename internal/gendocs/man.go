package main

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/cpuguy83/go-md2man/v2/md2man"
	"github.com/spf13/cobra"

	"hench/internal/cli"
)

// manPage returns a command's man page. Cobra's own pages show a flag's default in place of what the flag takes.
// The page has no date, so that a commit always gives the same page.
func manPage(cmd *cobra.Command) []byte {
	var page bytes.Buffer
	fmt.Fprintf(&page, "%% %q 1 \"\" hench \"hench manual\"\n", strings.ToUpper(cli.Slug(cmd)))
	fmt.Fprintf(&page, "# NAME\n%s - %s\n\n# SYNOPSIS\n`%s`\n\n# DESCRIPTION\n%s\n\n# EXAMPLES\n%s\n\n",
		cli.Slug(cmd), escape(cmd.Short), cli.UsageLine(cmd), escape(cli.Description(cmd)), examples(cmd))
	groups := cli.FlagGroups(cmd)
	if len(groups) > 0 {
		page.WriteString("# OPTIONS\n")
	}
	for _, group := range groups {
		if len(groups) > 1 {
			fmt.Fprintf(&page, "### %s\n", group.Title)
		}
		for _, flag := range group.Flags {
			fmt.Fprintf(&page, "`%s`\n: %s\n\n", flag.Name, escape(flag.Effect))
		}
	}
	if details := cli.Details(cmd); details != "" {
		fmt.Fprintf(&page, "# DETAILS%s\n\n", strings.ReplaceAll("\n"+escape(details), "\n## ", "\n### "))
	}
	var related []string
	for _, other := range tree(cmd.Root()) {
		if other == cmd.Parent() || other.Parent() == cmd {
			related = append(related, "**"+cli.Slug(other)+"**(1)")
		}
	}
	if len(related) > 0 {
		fmt.Fprintf(&page, "# SEE ALSO\n%s\n", strings.Join(related, ", "))
	}
	return md2man.Render(page.Bytes())
}
