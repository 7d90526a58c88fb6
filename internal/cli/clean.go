package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"hench/internal/app/clean"
	"hench/internal/app/exit"
	"hench/internal/settings"
	"hench/internal/ui"

	"github.com/spf13/cobra"
)

type cleanFlags struct {
	olderThan           string
	yes, dryRun, asJSON bool
}

func (a *App) cleanCommand() *cobra.Command {
	var f cleanFlags
	cmd := &cobra.Command{
		Use:   "clean [folder]",
		Short: "Remove the slots, and old records, journals, shelves and worktrees",
		Long:  "hench removes nothing by itself. This command lists what it would remove, asks, and then removes it for good.",
		Example: `  hench clean --dry-run
  hench clean --older-than 7d --yes`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return a.clean(cmd.Context(), args, f) },
	}
	flags := cmd.Flags()
	flags.StringVar(&f.olderThan, "older-than", "30d", "remove only what is older than this `span`; slots are removed at any age")
	flags.BoolVarP(&f.yes, "yes", "y", false, "remove without asking")
	flags.BoolVar(&f.dryRun, "dry-run", false, "show what would be removed, and stop")
	flags.BoolVar(&f.asJSON, "json", false, "print the list as JSON")
	a.addTasksFlag(flags)
	cmd.MarkFlagsMutuallyExclusive("yes", "dry-run")
	return cmd
}

func (a *App) clean(ctx context.Context, args []string, f cleanFlags) error {
	if err := RefuseAgent("the records, shelves and worktrees that hench keeps for the user"); err != nil {
		return err
	}
	age, err := settings.ParseDuration(f.olderThan)
	if err != nil {
		return exit.Refusef("--older-than cannot be %q: %w", f.olderThan, err)
	}
	p, err := a.openRepoProject(ctx, args)
	if err != nil {
		return err
	}
	before := a.Clock.Now().Add(-age)
	plan, err := clean.Survey(ctx, p, before, a.Warn)
	if err != nil {
		return err
	}

	removes := !f.dryRun && len(plan.Remove) > 0
	asks := removes && !f.yes
	if !f.asJSON {
		a.Printf("%s\n", describeCleanup(plan, f.olderThan))
	} else if asks && a.Interactive() {
		a.Notef("%s", describeCleanup(plan, f.olderThan))
	}
	if asks {
		if !a.Interactive() {
			return exit.Refusef("nothing was removed, since there is no terminal to ask on\nAdd --yes to remove, or --dry-run to look.")
		}
		if removes, err = a.Confirm(ctx, "Remove these for good?"); err != nil {
			return err
		}
		// A run may have started while hench waited for the answer.
		now, err := clean.Survey(ctx, p, before, func(string) {})
		if err != nil {
			return err
		}
		plan.NarrowTo(now)
	}
	if removes {
		err = plan.CarryOut()
		a.Notef("Removed %s.", ui.Plural(len(plan.Remove), "item"))
	}
	if f.asJSON {
		return errors.Join(err, a.PrintJSON(plan))
	}
	return err
}

// describeCleanup lists each slot, shelf and worktree by name, and only counts the records, journals and backups.
func describeCleanup(plan *clean.Plan, age string) string {
	name := func(item clean.Leftover) string {
		return fmt.Sprintf("  %s %s: %s", item.Kind, item.Name, ui.Clip(item.About, 160))
	}
	lines := []string{fmt.Sprintf("To remove, older than %s:", age)}
	if len(plan.Remove) == 0 {
		lines[0] = fmt.Sprintf("Nothing older than %s is to be removed.", age)
	}
	counted, counts := []clean.Kind{clean.Record, clean.Journal, clean.Backup}, map[clean.Kind]int{}
	var slotBytes int64
	for _, item := range plan.Remove {
		counts[item.Kind]++
		slotBytes += item.Bytes
		if !slices.Contains(counted, item.Kind) {
			lines = append(lines, name(item))
		}
	}
	for _, kind := range counted {
		if counts[kind] > 0 {
			lines = append(lines, "  "+ui.Plural(counts[kind], string(kind)))
		}
	}
	if counts[clean.Slot] > 0 {
		lines = append(lines, fmt.Sprintf("Slots are removed at any age, and these take %.1f MB. The next run makes them again.", float64(slotBytes)/1e6))
	}
	if counts[clean.Record] > 0 {
		lines = append(lines, fmt.Sprintf("`hench usage` adds up the records, so its totals will lose their tokens (%s) and their cost (%s).",
			ui.TokenTotal(plan.Usage), ui.Cost(plan.Usage)))
	}
	if len(plan.Keep) > 0 {
		lines = append(lines, "Old, but kept:")
	}
	for _, item := range plan.Keep {
		lines = append(lines, name(item))
	}
	return strings.Join(lines, "\n")
}
