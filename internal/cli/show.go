package cli

import (
	"maps"
	"slices"
	"strings"

	"hench/internal/app/exit"
	"hench/internal/app/project"
	"hench/internal/ui"

	"github.com/spf13/cobra"
)

func (a *App) showCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "show ID [folder]",
		Short:   "Show one attempt, and its conversation",
		Long:    "ID names an attempt, or else a commit or a task, which stands for its latest attempt. This prints the attempt's record, and then what the agent said and which tools it called.",
		Example: "  hench show 3f2a      # any start of an id that `hench status` lists",
		Args:    cobra.RangeArgs(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			p, err := a.openRepoProject(cmd.Context(), args[1:])
			if err != nil {
				return err
			}
			ids, err := p.Records().Match(strings.ToLower(args[0]))
			if err == nil && len(ids) == 0 {
				ids, err = a.latestAttemptFor(p, args[0])
			}
			switch {
			case err != nil:
				return err
			case len(ids) == 0:
				return exit.Refusef("no attempt's id starts with %q, and none has such a task or commit\n`hench status` lists the attempts; for a task, use `hench task show`.", args[0])
			case len(ids) > 1:
				return exit.Refusef("%q starts %d ids, such as %s and %s; give more of it", args[0], len(ids), ids[0], ids[1])
			}
			record, err := p.Records().Load(ids[0])
			if err != nil {
				return err
			}
			p.MarkIfDead(record)
			if asJSON {
				return a.PrintJSON(record)
			}
			p.Records().Relink(record.ID)
			a.Printf("%s", ui.Record(record, p.Layout.Runs()))
			return ui.WriteConversations(a.Out, p.Records(), record)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the record as JSON")
	return cmd
}

// latestAttemptFor returns the id of the latest attempt for each task or commit whose id starts with ref.
// A task whose id is ref itself rules out the rest, since an issue's number may start another's.
func (a *App) latestAttemptFor(p *project.Project, ref string) ([]string, error) {
	records, err := p.Records().Outlines(a.Warn)
	if err != nil {
		return nil, err
	}
	ref = strings.TrimPrefix(ref, "#")
	latest := map[string]string{}
	for _, record := range records {
		names := []string{string(record.TaskID)}
		for _, commit := range record.Commits {
			names = append(names, commit.SHA)
		}
		for _, name := range names {
			if strings.HasPrefix(name, ref) {
				latest[name] = record.ID
			}
		}
	}
	if id, isExact := latest[ref]; isExact {
		return []string{id}, nil
	}
	return slices.Sorted(maps.Values(latest)), nil
}
