package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"hench/internal/engine"
	"hench/internal/git"
	"hench/internal/ui"
	"hench/internal/workspace"
)

func (a *app) shelfCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "shelf",
		Short: "See and get back the work that did not land",
		Example: `  hench shelf list
  hench shelf show 4be1
  hench shelf restore 4be1`,
	}
	cmd.PersistentFlags().BoolVar(&asJSON, "json", false, "print JSON")
	cmd.AddCommand(&cobra.Command{
		Use:     "list [folder]",
		Short:   "List the shelved work, newest first",
		Example: "  hench shelf list",
		Args:    cobra.MaximumNArgs(1),
		RunE:    func(cmd *cobra.Command, args []string) error { return a.listShelves(cmd.Context(), args, asJSON) },
	}, &cobra.Command{
		Use:     "show ID [folder]",
		Short:   "Show shelved work as a patch",
		Example: "  hench shelf show 4be1      # a shelf's id, or that of its task or attempt",
		Args:    cobra.RangeArgs(1, 2),
		RunE:    func(cmd *cobra.Command, args []string) error { return a.showShelf(cmd.Context(), args, asJSON) },
	}, &cobra.Command{
		Use:     "restore ID [folder]",
		Short:   "Bring shelved work into the checkout, as uncommitted changes",
		Example: "  hench shelf restore 4be1",
		Args:    cobra.RangeArgs(1, 2),
		RunE:    func(cmd *cobra.Command, args []string) error { return a.restoreShelf(cmd.Context(), args, asJSON) },
	})
	return cmd
}

func (a *app) openShelves(ctx context.Context, rest []string) (*git.Repo, []workspace.Shelf, error) {
	p, err := a.openRepoProject(ctx, rest)
	if err != nil {
		return nil, nil, err
	}
	shelves, err := workspace.Shelves(ctx, p.repo)
	return p.repo, shelves, err
}

// findShelf takes a shelf's own id, or else finds the newest shelf of a task or an attempt.
func (a *app) findShelf(ctx context.Context, args []string) (*git.Repo, workspace.Shelf, error) {
	repo, shelves, err := a.openShelves(ctx, args[1:])
	if err != nil {
		return nil, workspace.Shelf{}, err
	}
	id := args[0]
	if i := slices.IndexFunc(shelves, func(s workspace.Shelf) bool { return id != "" && string(s.Item) == id }); i >= 0 {
		return repo, shelves[i], nil
	}
	for _, names := range []func(workspace.Shelf) []string{
		func(s workspace.Shelf) []string { return []string{string(s.Commit), s.Ref, s.Name()} },
		func(s workspace.Shelf) []string { return []string{s.Attempt} },
		func(s workspace.Shelf) []string { return []string{string(s.Item)} },
	} {
		found := slices.DeleteFunc(slices.Clone(shelves), func(s workspace.Shelf) bool {
			return id == "" || !slices.ContainsFunc(names(s), func(name string) bool { return strings.HasPrefix(name, id) })
		})
		if len(found) == 0 {
			continue
		}
		if slices.ContainsFunc(found, func(s workspace.Shelf) bool { return names(s)[0] != names(found[0])[0] }) {
			return nil, workspace.Shelf{}, refusef("%q fits %d shelves; give more of the id", id, len(found))
		}
		return repo, found[0], nil
	}
	return nil, workspace.Shelf{}, refusef("no shelf has the id %q\n`hench shelf list` shows them.", id)
}

func (a *app) listShelves(ctx context.Context, args []string, asJSON bool) error {
	_, shelves, err := a.openShelves(ctx, args)
	switch {
	case err != nil:
		return err
	case asJSON:
		return a.printJSON(shelves)
	case len(shelves) == 0:
		a.notef("The shelf is empty.")
		return nil
	}
	var rows [][]string
	for _, s := range shelves {
		rows = append(rows, []string{s.ID, s.Time.Format("Jan _2 15:04"), ui.OneLine(s.Reason), ui.Clip(s.Title, 72)})
	}
	return a.printTable(rows)
}

func (a *app) showShelf(ctx context.Context, args []string, asJSON bool) error {
	repo, shelf, err := a.findShelf(ctx, args)
	if err != nil {
		return err
	}
	patch, err := repo.Patch(ctx, shelf.Commit)
	if err != nil {
		return err
	}
	if asJSON {
		return a.printJSON(struct {
			workspace.Shelf
			Patch string `json:"patch"`
		}{shelf, patch})
	}
	a.printf("%s (%s)\n%s\n\n%s", shelf.Title, shelf.Reason, shelf.Ref, patch)
	return nil
}

func (a *app) restoreShelf(ctx context.Context, args []string, asJSON bool) error {
	repo, shelf, err := a.findShelf(ctx, args)
	if err != nil {
		return err
	}
	// During a run, restored files would pass for the agent's work.
	lease, err := engine.Acquire(repo, nil)
	if err != nil {
		return refuse(err)
	}
	defer lease.Close()
	conflicts, err := workspace.Restore(ctx, repo, shelf)
	if err != nil {
		return refuse(err)
	}
	if asJSON {
		err = a.printJSON(struct {
			workspace.Shelf
			Conflicts []string `json:"conflicts,omitempty"`
		}{shelf, conflicts})
	} else {
		a.printf("Restored %s: %s\nIts changes are staged, and it stays on the shelf.\n", shelf.ID, shelf.Title)
	}
	if len(conflicts) > 0 {
		return fmt.Errorf("the branch has changed since, so these files have conflict markers to resolve:\n  %s", strings.Join(conflicts, "\n  "))
	}
	return err
}
