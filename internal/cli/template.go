package cli

import (
	"cmp"
	"fmt"
	"strings"

	"hench/internal/app/exit"
	"hench/internal/app/project"
	"hench/internal/settings"
	"hench/internal/ui"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// templateCall is one use of `hench template`.
type templateCall struct {
	*App
	project           *project.Project
	library           *settings.Library
	flags             *pflag.FlagSet
	id                string
	name, description string
	asJSON            bool
}

func (a *App) templateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "template",
		Short:   "List, apply and save named sets of settings",
		Long:    "A template is a named set of settings, which you can apply to .hench/config.json. Six are built in, and you can save your own.",
		Example: "  hench template list\n  hench template apply strict-safety",
	}
	c := &templateCall{App: a}
	add := func(use, short string, run func() error) *pflag.FlagSet {
		ids := strings.Count(use, " ID")
		sub := &cobra.Command{
			Use: use + " [folder]", Short: short, Args: cobra.RangeArgs(ids, ids+1),
			Example: "  hench template " + strings.Replace(use, "ID", "overnight", 1),
			RunE: func(cmd *cobra.Command, args []string) (err error) {
				c.id = strings.Join(args[:ids], "")
				c.flags = cmd.Flags()
				if c.project, err = project.Find(cmd.Context(), folderIn(args[ids:])); err != nil {
					return err
				}
				if c.library, err = settings.OpenLibrary(c.project.Layout); err != nil {
					return exit.Refuse(err)
				}
				return exit.Refuse(run())
			},
		}
		cmd.AddCommand(sub)
		return sub.Flags()
	}
	add("list", "List the built-in and the saved templates", c.list).BoolVar(&c.asJSON, "json", false, "print the templates as JSON")
	add("show ID", "Show a template's settings", c.show).BoolVar(&c.asJSON, "json", false, "print the template as JSON")
	add("apply ID", "Write a template's settings to .hench/config.json", c.apply)
	add("delete ID", "Delete a saved template", c.delete)
	save := add("save ID", "Save the project's settings as a template", c.save)
	save.StringVar(&c.name, "name", "", "the name to show, if it is not the id")
	save.StringVar(&c.description, "description", "", "what the template is for")
	return cmd
}

func (c *templateCall) list() error {
	if c.asJSON {
		return c.PrintJSON(c.library.All)
	}
	var rows [][]string
	for _, t := range c.library.All {
		kind := "saved"
		if t.BuiltIn {
			kind = "built in"
		}
		rows = append(rows, []string{ui.OneLine(t.ID), kind, ui.OneLine(cmp.Or(t.Description, t.Name))})
	}
	return c.PrintTable(rows)
}

func (c *templateCall) show() error {
	t, err := c.library.Find(c.id)
	if err != nil {
		return err
	}
	if c.asJSON {
		return c.PrintJSON(t)
	}
	assignments, _, err := t.Assignments()
	if err != nil {
		return err
	}
	c.Printf("%s\n\n", strings.TrimSpace(t.Name+"\n"+t.Description))
	c.printAssignments(assignments)
	return nil
}

func (c *templateCall) printAssignments(assignments []settings.Assignment) {
	for _, a := range assignments {
		var note string
		if a.Key.Ignored() {
			note = " (has no effect in hench)"
		}
		c.Printf("  %s = %s%s\n", a.Key, a.Value, note)
	}
}

func (c *templateCall) apply() error {
	t, err := c.library.Find(c.id)
	if err = cmp.Or(RefuseAgent("the settings"), err); err != nil {
		return err
	}
	assignments, skipped, err := t.Assignments()
	if err != nil {
		return err
	}
	editor := settings.Edit(c.project.Layout)
	overridden, err := editor.Apply(assignments)
	if err == nil {
		err = c.project.SaveSettings(editor)
	}
	if err != nil {
		return err
	}
	c.Printf("Applied %s to %s:\n", t.ID, c.project.Layout.Config())
	c.printAssignments(assignments)
	if len(skipped) > 0 {
		c.Warn("left out, since a template cannot set them: " + strings.Join(skipped, ", "))
	}
	for _, text := range overridden {
		c.Warn(text)
	}
	if s, err := c.settingsInForce(c.project, c.flags); err != nil {
		c.Warn(fmt.Sprintf("the settings have a fault: %v", err))
	} else {
		c.warnOfSmallBudget(s)
	}
	return nil
}

func (c *templateCall) save() error {
	s := settings.Defaults()
	if err := cmp.Or(RefuseAgent("the templates"), c.project.LoadSettings(s, c.Warn)); err != nil {
		return err
	}
	layout := c.project.Layout
	if err := c.library.Save(settings.Template{ID: c.id, Name: cmp.Or(c.name, c.id), Description: c.description, Config: s.Snapshot(layout)}); err != nil {
		return err
	}
	c.Printf("Saved %s in %s.\n", c.id, layout.Templates())
	return c.project.HideOwnFiles()
}

func (c *templateCall) delete() error {
	if err := RefuseAgent("the templates"); err != nil {
		return err
	}
	if err := c.library.Delete(c.id); err != nil {
		return err
	}
	c.Printf("Deleted %s.\n", c.id)
	return nil
}
