package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"hench/internal/cleanup"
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
	before := a.clock.Now().Add(-age)
	plan, err := p.planCleanup(ctx, before, a.warn)
	if err != nil {
		return err
	}

	removes := !f.dryRun && len(plan.Remove) > 0
	asks := removes && !f.yes
	if !f.asJSON {
		a.printf("%s\n", describeCleanup(plan, f.olderThan))
	} else if asks && a.interactive() {
		a.notef("%s", describeCleanup(plan, f.olderThan))
	}
	if asks {
		if !a.interactive() {
			return refusef("nothing was removed, since there is no terminal to ask on\nAdd --yes to remove, or --dry-run to look.")
		}
		if removes, err = a.confirm(ctx, "Remove these for good?"); err != nil {
			return err
		}
		// A run may have begun while the question stood.
		now, err := p.planCleanup(ctx, before, func(string) {})
		if err != nil {
			return err
		}
		plan.NarrowTo(now)
	}
	if removes {
		err = plan.CarryOut()
		a.notef("Removed %s.", ui.Plural(len(plan.Remove), "item"))
	}
	if f.asJSON {
		return errors.Join(err, a.printJSON(plan))
	}
	return err
}

func (p *project) planCleanup(ctx context.Context, before time.Time, warn func(string)) (*cleanup.Plan, error) {
	place := cleanup.Project{Repo: p.repo, StateDir: p.stateDir(), Prefix: p.prefix, Layout: p.layout}
	if p.tasks != "" || len(p.obviousTaskFiles()) < 2 {
		var err error
		if place.Backlog, err = p.openBacklog(readBacklog); err != nil && !errors.Is(err, errNoBacklog) {
			return nil, err
		}
	}
	return cleanup.Survey(ctx, place, before, warn)
}

// describeCleanup counts what each run leaves, and names each of the things that hold work.
func describeCleanup(plan *cleanup.Plan, age string) string {
	name := func(item cleanup.Leftover) string {
		return fmt.Sprintf("  %s %s: %s", item.Kind, item.Name, ui.Clip(item.About, 160))
	}
	lines := []string{fmt.Sprintf("To remove, older than %s:", age)}
	if len(plan.Remove) == 0 {
		lines[0] = fmt.Sprintf("Nothing older than %s is to be removed.", age)
	}
	counted, counts := []cleanup.Kind{cleanup.Record, cleanup.Journal, cleanup.Backup}, map[cleanup.Kind]int{}
	for _, item := range plan.Remove {
		counts[item.Kind]++
		if !slices.Contains(counted, item.Kind) {
			lines = append(lines, name(item))
		}
	}
	for _, kind := range counted {
		if counts[kind] > 0 {
			lines = append(lines, "  "+ui.Plural(counts[kind], string(kind)))
		}
	}
	if counts[cleanup.Record] > 0 {
		lines = append(lines, fmt.Sprintf("`hench usage` adds up the records, so its totals will lose their %d tokens and $%.2f of recorded cost.",
			plan.Usage.Tokens.Total(), plan.Usage.CostUSD))
	}
	if len(plan.Keep) > 0 {
		lines = append(lines, "Old, but kept:")
	}
	for _, item := range plan.Keep {
		lines = append(lines, name(item))
	}
	return strings.Join(lines, "\n")
}
