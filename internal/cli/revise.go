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
		Use:   "revise ID COMMENT [folder]",
		Short: "Have an agent amend landed work or an open pull request",
		Long: "ID names a task, a commit or an attempt whose work has landed, or an open pull request, such as '#12'. " +
			"The agent gets the original task, its diff and your comment. The change must pass the gate, and becomes a further commit.",
		Example: `  hench revise 7c1e0a52 "Name the coupon in the error"`,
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
	flags.BoolVar(&req.Pull, "pr", false, "look for ID among the forge's open pull requests, even if this clone does not know of it")
	flags.StringVar(&req.ContextFile, "context-file", "", "add the text of this `file` to the brief")
	flags.BoolVar(&req.DryRun, "dry-run", false, "print the brief, and change nothing")
	flags.BoolVarP(&req.NoQuestions, "yes", "y", false, "ask no questions")
	flags.BoolVar(&req.JSON, "json", false, "print the summary as JSON")
	var all pflag.FlagSet
	settings.AddFlags(&all, settings.Defaults())
	all.VisitAll(func(flag *pflag.Flag) {
		if !slices.Contains([]string{"parallel", "gate-jobs", "worktree"}, flag.Name) { // a revision is one item, and lands on this branch
			flags.AddFlag(flag)
		}
	})
	HideFlags(cmd, "gate-each")
	return a.detachable(cmd)
}
