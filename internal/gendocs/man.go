package main

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/cpuguy83/go-md2man/v2/md2man"
	"github.com/spf13/cobra"
)

// manPage is not cobra's own, which shows a flag's default in place of what the flag takes.
// It has no date, so that a commit always gives the same page.
func manPage(cmd *cobra.Command) []byte {
	var page bytes.Buffer
	examples, text := splitHelp(cmd)
	fmt.Fprintf(&page, "%% %q 1 \"\" hench \"hench manual\"\n", strings.ToUpper(slug(cmd)))
	fmt.Fprintf(&page, "# NAME\n%s - %s\n\n# SYNOPSIS\n`%s`\n\n# EXAMPLES\n%s\n\n# DESCRIPTION\n%s\n\n",
		slug(cmd), escape(cmd.Short), cmd.UseLine(), examples, text)
	for i, o := range options(cmd) {
		if i == 0 {
			page.WriteString("# OPTIONS\n")
		}
		fmt.Fprintf(&page, "%s\n: %s\n\n", o.name, o.effect)
	}
	var related []string
	for _, other := range tree(cmd.Root()) {
		if other == cmd.Parent() || other.Parent() == cmd {
			related = append(related, "**"+slug(other)+"**(1)")
		}
	}
	if len(related) > 0 {
		fmt.Fprintf(&page, "# SEE ALSO\n%s\n", strings.Join(related, ", "))
	}
	return md2man.Render(page.Bytes())
}
