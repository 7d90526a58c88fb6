package cli

import (
	"slices"

	"hench/internal/app/agents"
	"hench/internal/app/run"
	"hench/internal/settings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func (a *App) reviseCommand() *cobra.Command {
	var req run.ReviseRequest
	cmd := &cobra.Command{
		Use:     "revise ID COMMENT [folder]",
		Short:   "Have an agent amend landed work or an open pull request, in a further tested commit",
		Example: `  hench revise 7c1e0a52 "Name the coupon in the error"`,
		Long:    "ID is that of a task, or of the commit or the attempt in which a task or a goal's step landed.\nIt may also be the number of an open pull request, such as '#12'.\nThe brief has what was first asked, its diff and the comment.",
		Args:    cobra.RangeArgs(2, 3),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := RefuseAgent("what has landed"); err != nil {
				return err
			}
			s, err := a.SetUpAt(cmd.Context(), args[2:], cmd.Flags())
			if err != nil {
				return err
			}
			defer s.Close()
			s.Agents.Work = agents.Revision
			req.Ref = args[0]
			req.Comment = args[1]
			result, err := run.Revise(cmd.Context(), s, req)
			if err != nil {
				return err
			}
			return a.PrintResult(result, req.JSON)
		},
	}
	flags := cmd.Flags()
	a.addBacklogFlags(cmd, flags)
	flags.BoolVar(&req.Pull, "pr", false, "look for ID among the open pull requests, even if this clone has not seen it there")
	flags.StringVar(&req.ContextFile, "context-file", "", "add the text of this `file` to the brief")
	flags.BoolVar(&req.DryRun, "dry-run", false, "print the brief, and change nothing")
	flags.BoolVarP(&req.NoQuestions, "yes", "y", false, "ask nothing")
	flags.BoolVar(&req.JSON, "json", false, "print the summary as JSON")
	var all pflag.FlagSet
	settings.AddFlags(&all, settings.Defaults())
	all.VisitAll(func(flag *pflag.Flag) {
		if !slices.Contains([]string{"parallel", "gate-jobs", "worktree"}, flag.Name) { // there is one item, and it belongs on this branch
			flags.AddFlag(flag)
		}
	})
	return a.detachable(cmd)
}
