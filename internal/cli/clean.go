package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"hench/internal/settings"
	"hench/internal/ui"
)

type cleanFlags struct {
	olderThan           string
	yes, dryRun, asJSON bool
}

func (a *app) cleanCommand() *cobra.Command {
	var f cleanFlags
	cmd := &cobra.Command{
		Use:   "clean [folder]",
		Short: "Remove old records, journals, shelves and worktrees",
		Example: `  hench clean --dry-run
  hench clean --older-than 7d --yes`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return a.clean(cmd.Context(), args, f) },
	}
	flags := cmd.Flags()
	flags.StringVar(&f.olderThan, "older-than", "30d", "remove only what is older than this `span`")
	flags.BoolVarP(&f.yes, "yes", "y", false, "remove without asking")
	flags.BoolVar(&f.dryRun, "dry-run", false, "show what would be removed, and stop")
	flags.BoolVar(&f.asJSON, "json", false, "print the list as JSON")
	a.addTasksFlag(flags)
	cmd.MarkFlagsMutuallyExclusive("yes", "dry-run")
	return cmd
}

func (a *app) clean(ctx context.Context, args []string, f cleanFlags) error {
	if err := refuseAgent("the records, shelves and worktrees that hench keeps for the user"); err != nil {
		return err
	}
	age, err := settings.ParseDuration(f.olderThan)
	if err != nil {
		return refusef("--older-than cannot be %q: %w", f.olderThan, err)
	}
	p, err := a.openRepoProject(ctx, args)
	if err != nil {
		return err
	}
	a.chooseTasks(p)
	before := a.clock.Now().Add(-age)
	plan, err := planCleanup(ctx, p, before, a.warn)
	if err != nil {
		return err
	}

	removes := !f.dryRun && len(plan.Remove) > 0
	if f.asJSON && removes && !f.yes && a.interactive() {
		plan.show(a.notef, f.olderThan)
	} else if !f.asJSON {
		plan.show(func(format string, args ...any) { a.printf(format+"\n", args...) }, f.olderThan)
	}
	if removes && !f.yes {
		if removes, err = a.confirmCleanup(ctx); err != nil {
			return err
		}
		// A run may have begun while the question stood.
		now, err := planCleanup(ctx, p, before, func(string) {})
		if err != nil {
			return err
		}
		plan.narrowTo(now)
	}
	if removes {
		err = plan.carryOut()
		a.notef("Removed %s.", ui.Plural(len(plan.Remove), "item"))
	}
	if f.asJSON {
		return errors.Join(err, a.printJSON(plan))
	}
	return err
}

func (a *app) confirmCleanup(ctx context.Context) (bool, error) {
	if !a.interactive() {
		return false, refusef("nothing was removed, since there is no terminal to ask on\nAdd --yes to remove, or --dry-run to look.")
	}
	answer, err := ask(ctx, a.stdin, a.stderr, "Remove these for good? [y/N] ")
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return answer == "y" || answer == "yes", err
}

// show counts the records and journals, and names each of the things that hold work.
func (c *cleanup) show(line func(format string, args ...any), age string) {
	if len(c.Remove) == 0 {
		line("Nothing older than %s is to be removed.", age)
	} else {
		line("To remove, older than %s:", age)
	}
	counts := map[string]int{}
	for _, item := range c.Remove {
		if counts[item.Kind]++; item.Kind != oldRecord && item.Kind != oldJournal {
			line("  %s", item)
		}
	}
	for _, kind := range []string{oldRecord, oldJournal} {
		if counts[kind] > 0 {
			line("  %s", ui.Plural(counts[kind], kind))
		}
	}
	if counts[oldRecord] > 0 {
		line("`hench usage` adds up the records, so its totals will lose their %d tokens and $%.2f of recorded cost.", c.Usage.Tokens.Total(), c.Usage.CostUSD)
	}
	if len(c.Keep) > 0 {
		line("Old, but kept:")
	}
	for _, item := range c.Keep {
		line("  %s", item)
	}
}

func (item leftover) String() string {
	return fmt.Sprintf("%s %s: %s", item.Kind, item.Name, ui.Clip(item.About, 160))
}

// narrowTo drops what a later plan would not remove.
func (c *cleanup) narrowTo(later *cleanup) {
	still := make(map[[2]string]bool, len(later.Remove))
	for _, item := range later.Remove {
		still[[2]string{item.Kind, item.Name}] = true
	}
	c.Remove = slices.DeleteFunc(c.Remove, func(item leftover) bool { return !still[[2]string{item.Kind, item.Name}] })
}

// carryOut goes on past a failure, and leaves in Remove what it did remove.
func (c *cleanup) carryOut() error {
	var errs []error
	c.Remove = slices.DeleteFunc(c.Remove, func(item leftover) bool {
		err := item.remove()
		if err != nil {
			errs = append(errs, fmt.Errorf("remove %s %s: %w", item.Kind, item.Name, err))
		}
		return err != nil
	})
	c.Removed = true
	return errors.Join(errs...)
}
