package cli

import (
	"slices"
	"strings"

	"hench/internal/app/exit"
	"hench/internal/app/project"
	"hench/internal/app/resolve"
	"hench/internal/app/run"
	"hench/internal/core"
	"hench/internal/jsonedit"
	"hench/internal/settings"
	"hench/internal/shell"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/tidwall/gjson"
)

// printResolution says what a run with these flags would do, and changes nothing. It fails only on wrong usage.
func (a *App) printResolution(cmd *cobra.Command, args []string, f runFlags) error {
	ctx, flags := cmd.Context(), cmd.Flags()
	flagsAlone := settings.Defaults()
	if err := flagsAlone.ApplyFlags(flags); err != nil {
		return exit.Refuse(err)
	}
	p, err := project.Find(ctx, folderIn(args))
	if err != nil {
		return err
	}
	p.ChooseTasks(a.tasks)
	resolution := resolve.Resolve(ctx, resolve.Request{
		Project: p, Run: f.BacklogRequest, Command: commandLine(cmd, args, a.tasks), FlagsAlone: flagsAlone,
		SetUp: func() (*run.Setup, error) { return a.setUpForTasks(p, flags) },
	})
	if f.all || f.JSON {
		return a.PrintJSON(resolution)
	}
	resolution.Settings = onlySet(resolution.Settings)
	resolution.Options = nil
	a.Printf("%s\n", indentTop(gjson.Parse(jsonedit.Encode(resolution)), 2, ""))
	return nil
}

// indentTop lays out compact JSON with a line for each member of its top levels. Deeper values stay on one line.
func indentTop(value gjson.Result, levels int, indent string) string {
	var lines []string
	if levels > 0 && value.Type == gjson.JSON {
		for key, member := range value.ForEach {
			line := indent + "  "
			if value.IsObject() {
				line += key.Raw + ": "
			}
			lines = append(lines, line+indentTop(member, levels-1, indent+"  "))
		}
	}
	if len(lines) == 0 {
		return value.Raw
	}
	return value.Raw[:1] + "\n" + strings.Join(lines, ",\n") + "\n" + indent + value.Raw[len(value.Raw)-1:]
}

// commandLine returns the shell command for the run that the flags ask for. It holds none of the settings that are saved on a task.
func commandLine(cmd *cobra.Command, args []string, tasks string) string {
	words := strings.Fields(cmd.CommandPath())
	cmd.Flags().Visit(func(f *pflag.Flag) {
		value := f.Value.String()
		if _, isList := f.Value.(pflag.SliceValue); isList {
			value = value[1 : len(value)-1] // pflag prints a list as CSV in brackets
		}
		switch {
		case f.Name == "resolve" || f.Name == "all" || f.Name == "json":
		case f.Name == "issues" || f.Name == "label": // these two flags write to tasks, and keep no value
			if named := shell.Join(core.BacklogFlags(tasks)...); named != "" && !slices.Contains(words, named) {
				words = append(words, named)
			}
		case f.Name == "task":
			words = slices.Insert(words, 2, "--task="+shell.Quote(value))
		case value == f.NoOptDefVal && value != "":
			words = append(words, "--"+f.Name)
		default:
			words = append(words, "--"+f.Name+"="+shell.Quote(value))
		}
	})
	for _, folder := range args {
		if strings.HasPrefix(folder, "-") {
			folder = "./" + folder
		}
		words = append(words, shell.Quote(folder))
	}
	return strings.Join(words, " ")
}
