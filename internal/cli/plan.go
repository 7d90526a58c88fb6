package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strings"
	"unicode/utf8"

	"hench/internal/app/exit"
	"hench/internal/app/plan"
	"hench/internal/app/project"
	"hench/internal/backlog"
	"hench/internal/brief"
	"hench/internal/core"
	"hench/internal/settings"
	"hench/internal/ui"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// planFlags are the flags of `hench plan` that are not settings.
type planFlags struct {
	from, parent      string
	yes, save, asJSON bool
}

func (a *App) planCommand() *cobra.Command {
	var f planFlags
	cmd := &cobra.Command{
		Use:   "plan [idea or file] [folder]",
		Short: "Have an agent turn an idea into tasks",
		Long:  "The agent reads the repo and changes nothing. hench checks the tasks that it proposes, shows them, and saves them if you agree.",
		Example: `  hench plan "Let customers pay with gift cards"
  hench plan --from spec.md --yes
  hench plan --save                # the last proposal, at no cost`,
		Args: cobra.MaximumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := RefuseAgent("the backlog by a plan"); err != nil {
				return err
			}
			if f.save {
				return a.saveKeptProposal(cmd.Context(), args, f)
			}
			return a.propose(cmd.Context(), cmd.Flags(), args, f)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&f.from, "from", "", "read the idea from this `file`; - is standard input")
	flags.StringVar(&f.parent, "parent", "", "put the tasks under the item with this `id`, not under a new epic")
	flags.BoolVarP(&f.yes, "yes", "y", false, "save the tasks without asking")
	flags.BoolVar(&f.save, "save", false, "save the last proposal, and call no agent")
	flags.BoolVar(&f.asJSON, "json", false, "print the proposal as JSON")
	AddSettingFlags(flags, "agent", "provider", "model", "max-turns", "sandbox", "idle-timeout", "attempt-timeout")
	cmd.MarkFlagsMutuallyExclusive("from", "save")
	return cmd
}

func (a *App) propose(ctx context.Context, flags *pflag.FlagSet, args []string, f planFlags) error {
	if len(args) > 0 && f.from == "" {
		if info, err := os.Stat(args[0]); err == nil && info.Mode().IsRegular() {
			f.from, args = args[0], args[1:]
		}
	}
	idea, rest, err := a.readIdea(args, f.from)
	if err != nil {
		return exit.Refuse(err)
	}
	s, err := a.SetUpAt(ctx, rest, flags)
	if err != nil {
		return err
	}
	defer s.Close()
	proposer := plan.Proposer{Setup: s}
	proposal, err := proposer.Propose(ctx, plan.Request{Idea: idea, From: f.from, Parent: f.parent})
	if err != nil {
		return err
	}
	s.Close() // free the slot, since the user may take hours to answer
	return a.offerProposal(ctx, s.Project, proposal, f)
}

// readIdea takes the idea from a file, the first argument or standard input, and returns the other arguments.
func (a *App) readIdea(args []string, from string) (idea string, rest []string, err error) {
	var first os.FileInfo
	if len(args) > 0 {
		first, _ = os.Stat(args[0])
	}
	isFolder := len(args) == 1 && first != nil && first.IsDir()
	switch {
	case from != "" && len(args) > 0 && !isFolder:
		return "", nil, errors.New("with a file to plan from, the only other argument is the project's folder")
	case from != "" && from != "-":
		var data []byte
		data, err = backlog.ReadFile(from)
		idea = settings.DecodeText(data)
	case len(args) == 0 || isFolder:
		idea, err = a.readObjective(nil)
	default:
		idea, args = args[0], args[1:]
	}
	idea = strings.TrimSpace(idea)
	switch {
	case err != nil:
		return "", nil, exit.Refusef("read the idea: %w", err)
	case idea == "":
		return "", nil, errors.New("there is nothing to plan\nSay what you want, as in: hench plan \"Add gift cards\", or hench plan --from spec.md")
	case utf8.RuneCountInString(idea) > brief.MaxIdea:
		return "", nil, exit.Refusef("the idea is over %d characters\nLeave the details in a file of the repo, and name that in a shorter one.", brief.MaxIdea)
	}
	return idea, args, nil
}

// offerProposal shows a proposal, and saves its tasks if the user agrees. The proposal is first kept in a file, for `hench plan --save`.
func (a *App) offerProposal(ctx context.Context, p *project.Project, proposal *plan.Proposal, f planFlags) (err error) {
	keepErr := proposal.Keep(p)
	if !f.asJSON {
		a.printProposal(proposal)
	}
	if !f.yes && !f.asJSON && a.Interactive() {
		f.yes, err = a.Confirm(ctx, "\nSave "+ui.Plural(len(proposal.Tasks), "task")+"?")
	}
	if f.yes {
		return a.saveProposal(p, proposal, f.asJSON)
	}
	if keepErr == nil {
		a.Notef("Nothing is saved. To save these tasks, at no further cost: hench plan --save\nTo change them first, edit %s", p.ProposalPath())
	}
	if f.asJSON {
		err = a.PrintJSON(proposal)
	}
	return errors.Join(err, keepErr)
}

func (a *App) saveKeptProposal(ctx context.Context, args []string, f planFlags) error {
	p, err := a.openRepoProject(ctx, args)
	if err != nil {
		return err
	}
	proposal, err := plan.Kept(p)
	if err != nil {
		return exit.Refuse(err)
	}
	proposal.Parent = cmp.Or(core.ItemID(f.parent), proposal.Parent)
	return a.saveProposal(p, proposal, f.asJSON)
}

func (a *App) saveProposal(p *project.Project, proposal *plan.Proposal, asJSON bool) error {
	if err := proposal.Save(p, a.Warn); err != nil {
		return err
	}
	if asJSON {
		return a.PrintJSON(proposal)
	}
	a.Printf("Saved %s under %s. To start on them: hench run --loop\n", ui.Plural(len(proposal.IDs), "task"), proposal.Parent)
	return nil
}

func (a *App) printProposal(proposal *plan.Proposal) {
	a.Printf("%s\n", ui.OneLine(proposal.Title))
	if proposal.Summary != "" {
		a.Printf("%s\n", ui.OneLine(proposal.Summary))
	}
	for _, t := range proposal.Tasks {
		facts := nonBlank[string]([]string{t.Priority + " priority", t.Tier})
		if len(t.DependsOn) > 0 {
			facts = append(facts, "after "+strings.Join(t.DependsOn, ", "))
		}
		a.Printf("\n%3s. %s (%s)\n", t.Key, t.Title, strings.Join(facts, "; "))
		for line := range strings.Lines(strings.TrimSpace(t.Description)) {
			a.Printf("     %s\n", strings.TrimRight(line, "\r\n"))
		}
		for _, criterion := range t.Criteria {
			a.Printf("     - %s\n", ui.OneLine(criterion))
		}
	}
}
