package cli

import (
	"fmt"
	"io"
	"strings"

	"hench/internal/app/console"
	"hench/internal/app/exit"
	"hench/internal/app/project"
	"hench/internal/rank"
	"hench/internal/settings"

	"github.com/spf13/cobra"
)

const maxContextText = 1 << 20

func (a *App) contextCommand() *cobra.Command {
	var limit int
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "context [text] [folder]",
		Short: "List the files that a piece of work is likely to change, best first",
		Long:  "The text comes from the argument, or else from standard input. A task's brief uses the same search, which calls no model.",
		Example: `  hench context "Reject expired coupons"
  hench context --limit 5 --json < issue.md`,
		Args: cobra.MaximumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			if limit < 1 {
				return exit.Refusef("--limit must be 1 or more")
			}
			if len(args) == 1 && args[0] == "." {
				args = []string{"", "."}
			}
			p, err := project.FindInRepo(cmd.Context(), folderIn(args[min(len(args), 1):]))
			if err != nil {
				return err
			}
			query, err := a.readQuery(args)
			if err != nil {
				return err
			}
			index := rank.New(p.Repo, p.BacklogPaths())
			if err := index.Refresh(cmd.Context()); err != nil {
				return fmt.Errorf("index the files: %w", err)
			}
			matches := index.Rank(query, limit)
			if err := index.Save(); err != nil {
				a.Warn(fmt.Sprintf("save the index of files: %v", err))
			}
			if asJSON {
				return a.PrintJSON(matches)
			}
			if len(matches) == 0 {
				a.Notef("No file matches.")
			}
			for _, match := range matches {
				a.Printf("%s\n", match.Path)
			}
			return nil
		},
	}
	cmd.Flags().IntVar(&limit, "limit", 100, "list up to this many files")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the files as JSON, with scores and reasons")
	return cmd
}

// readQuery returns the text of the first argument, or else the start of standard input.
func (a *App) readQuery(args []string) (query string, err error) {
	if len(args) > 0 && args[0] != "" {
		query = args[0]
	} else if !console.IsTerminal(a.In) {
		data, err := io.ReadAll(io.LimitReader(a.In, maxContextText))
		if err != nil {
			return "", fmt.Errorf("read standard input: %w", err)
		}
		query = settings.DecodeText(data)
	}
	if strings.TrimSpace(query) == "" {
		return "", exit.Refusef("there is no text to find files for\nGive it in quotes, or on standard input: hench context \"Reject expired coupons\"")
	}
	return query, nil
}
