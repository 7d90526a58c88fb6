package cli

import (
	"embed"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"
)

// A command's help has these parts: Short and Long describe it, Example shows it in use,
// and its details hold the rules, limits and formats that only --help-all, the man page and the reference show.

const (
	helpWidth   = 100
	helpAllFlag = "help-all"
	// The keys of a command's annotations.
	detailsKey, groupedKey = "details", "commands"
)

//go:embed details
var details embed.FS

// AddDetails gives each command at or below cmd the text of details/SLUG.md in files, if there is such a file.
// The text is Markdown with only headings of level two, paragraphs and lists, and with each paragraph or item on one line.
func AddDetails(cmd *cobra.Command, files fs.FS) {
	if text, err := fs.ReadFile(files, "details/"+Slug(cmd)+".md"); err == nil {
		annotate(cmd, detailsKey, strings.TrimSpace(string(text)))
	}
	for _, sub := range cmd.Commands() {
		AddDetails(sub, files)
	}
}

// Details returns the text that AddDetails gave a command, or "".
func Details(cmd *cobra.Command) string { return cmd.Annotations[detailsKey] }

// Slug is a command's path with dashes, as in hench-task-add. It names the command's details and its man page.
func Slug(cmd *cobra.Command) string { return strings.ReplaceAll(cmd.CommandPath(), " ", "-") }

// Description returns the paragraphs with which a command's help opens.
func Description(cmd *cobra.Command) string { return strings.TrimSpace(cmd.Short + ".\n\n" + cmd.Long) }

func annotate(cmd *cobra.Command, key, value string) {
	if cmd.Annotations == nil {
		cmd.Annotations = map[string]string{}
	}
	cmd.Annotations[key] = value
}

// addGroup adds commands that the help lists under a title. It notes their order, since cobra sorts them by name.
func addGroup(parent *cobra.Command, title string, commands ...*cobra.Command) {
	parent.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, cmd := range commands {
		cmd.GroupID = title
		parent.AddCommand(cmd)
		annotate(parent, groupedKey, parent.Annotations[groupedKey]+" "+cmd.Name())
	}
}

// CommandGroup is the subcommands that a help lists under one title.
type CommandGroup struct {
	Title    string
	Commands []*cobra.Command
}

// CommandGroups returns the subcommands that cmd offers, in the groups and the order of its help.
func CommandGroups(cmd *cobra.Command) []CommandGroup {
	order := strings.Fields(cmd.Annotations[groupedKey])
	commands := slices.Clone(cmd.Commands())
	slices.SortStableFunc(commands, func(a, b *cobra.Command) int { return slices.Index(order, a.Name()) - slices.Index(order, b.Name()) })
	ungrouped := &cobra.Group{Title: "Commands"}
	if len(order) > 0 {
		ungrouped.Title = "Other commands"
	}
	var groups []CommandGroup
	for _, group := range append(slices.Clone(cmd.Groups()), ungrouped) {
		members := slices.DeleteFunc(slices.Clone(commands), func(sub *cobra.Command) bool { return sub.Hidden || sub.GroupID != group.ID })
		if len(members) > 0 {
			groups = append(groups, CommandGroup{Title: group.Title, Commands: members})
		}
	}
	return groups
}

// addHelpAllFlag defines --help-all. Every command accepts it, and those that have more to show offer it.
func addHelpAllFlag(cmd *cobra.Command) {
	cmd.Flags().BoolFunc(helpAllFlag, "show the help with every flag and detail", func(value string) error {
		return cmd.Flags().Set("help", value) // cobra then skips the check of the arguments, and the command itself
	})
	if Details(cmd) == "" {
		HideFlags(cmd, helpAllFlag)
	}
}

// printHelp is the help function of every command.
func printHelp(cmd *cobra.Command, _ []string) {
	all := cmd.Flags().Changed(helpAllFlag)
	sections := []string{wrapText(Description(cmd)), "Usage:\n  " + UsageLine(cmd), "Examples:\n" + cmd.Example}
	for _, group := range CommandGroups(cmd) {
		var rows [][2]string
		for _, sub := range group.Commands {
			rows = append(rows, [2]string{sub.Name(), sub.Short})
		}
		sections = append(sections, group.Title+":\n"+columns(rows, cmd.Commands()[0].NamePadding()))
	}
	flags, leftOut := flagSections(cmd, all)
	sections = append(sections, flags...)

	var next []string
	if cmd.HasSubCommands() {
		next = append(next, fmt.Sprintf("`%s COMMAND --help` describes a command.", cmd.CommandPath()))
	}
	switch {
	case all:
		next = append([]string{Details(cmd), ""}, next...)
	case leftOut > 0:
		next = append(next, fmt.Sprintf("`%s --help-all` shows %d more flags, and the details.", cmd.CommandPath(), leftOut))
	case Details(cmd) != "":
		next = append(next, fmt.Sprintf("`%s --help-all` shows the details.", cmd.CommandPath()))
	}
	sections = append(sections, wrapText(strings.TrimSpace(strings.Join(next, "\n"))))
	fmt.Fprintln(cmd.OutOrStdout(), strings.TrimSpace(strings.Join(sections, "\n\n")))
}

// UsageLine is the form of a command's arguments.
func UsageLine(cmd *cobra.Command) string {
	if cmd.HasSubCommands() {
		return cmd.CommandPath() + " COMMAND"
	}
	return cmd.UseLine()
}

// columns lays out rows of a name and a text, with the texts in a column after names of the given width.
func columns(rows [][2]string, width int) string {
	lines := make([]string, len(rows))
	for i, row := range rows {
		lines[i] = wrap(row[1], fmt.Sprintf("  %-*s  ", width, row[0]), strings.Repeat(" ", width+4))
	}
	return strings.Join(lines, "\n")
}

// wrapText fits text in the form of a command's details to the width of the help.
func wrapText(text string) string {
	var lines []string
	for line := range strings.SplitSeq(text, "\n") {
		if title, isHeading := strings.CutPrefix(line, "## "); isHeading {
			lines = append(lines, title+":")
		} else if item, isItem := strings.CutPrefix(line, "- "); isItem {
			lines = append(lines, wrap(item, "  - ", "    "))
		} else {
			lines = append(lines, wrap(line, "", ""))
		}
	}
	return strings.Join(lines, "\n")
}

// wrap fills lines with the words of text. The first line starts with first, and each later one with indent.
func wrap(text, first, indent string) string {
	lines := []string{first}
	for i, word := range strings.Fields(text) {
		switch last := &lines[len(lines)-1]; {
		case i == 0:
			*last += word
		case utf8.RuneCountInString(*last+word) < helpWidth:
			*last += " " + word
		default:
			lines = append(lines, indent+word)
		}
	}
	return strings.Join(lines, "\n")
}
