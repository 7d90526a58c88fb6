package cli

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"hench/internal/agent"
	"hench/internal/backlog"
	"hench/internal/brief"
	"hench/internal/settings"
	"hench/internal/ui"
)

// planFlags are the flags of `hench plan` that are not settings.
type planFlags struct {
	from, parent      string
	yes, save, asJSON bool
}

func (a *app) planCommand() *cobra.Command {
	var f planFlags
	cmd := &cobra.Command{
		Use:   "plan [idea] [folder]",
		Short: "Have an agent turn an idea into tasks",
		Example: `  hench plan "Let customers pay with gift cards"
  hench plan --from spec.md --yes
  hench plan --save                # the last proposal, at no cost`,
		Long: "The agent reads the repo and changes nothing. Its tasks are checked, shown, and saved on a yes.",
		Args: cobra.MaximumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := refuseAgent("the backlog by a plan"); err != nil {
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
	addSettingFlags(flags, "agent", "provider", "model", "max-turns", "sandbox", "idle-timeout", "attempt-timeout")
	cmd.MarkFlagsMutuallyExclusive("from", "save")
	return cmd
}

func (a *app) propose(ctx context.Context, flags *pflag.FlagSet, args []string, f planFlags) error {
	idea, rest, err := a.readIdea(args, f.from)
	if err != nil {
		return refuse(err)
	}
	s, err := a.sessionAt(ctx, rest, flags)
	if err != nil {
		return err
	}
	defer s.close()
	input := brief.PlanInput{Idea: idea}
	plan := &proposal{FormatVersion: proposalVersion}
	if err := s.project.placeProposal(plan, &input, f.parent); err != nil {
		return refuse(err)
	}
	if plan.Parent == "" {
		plan.Title, plan.Description = epicFor(agent.NewRedactor(os.Environ()).Replace(idea), f.from)
	}
	if err := s.askPlanner(ctx, input, plan); err != nil {
		return err
	}
	s.release()
	return a.offerProposal(ctx, s.project, plan, f)
}

// readIdea takes the idea from a file, the first argument or standard input, and returns the other arguments.
func (a *app) readIdea(args []string, from string) (idea string, rest []string, err error) {
	var first os.FileInfo
	if len(args) > 0 {
		first, _ = os.Stat(args[0])
	}
	isFolder := len(args) == 1 && first != nil && first.IsDir()
	switch {
	case from != "" && len(args) > 0 && !isFolder:
		return "", nil, errors.New("with --from, the only argument is the project's folder")
	case from != "" && from != "-":
		idea, err = settings.ReadText(from)
	case len(args) == 0 || isFolder:
		idea, err = a.readObjective(nil)
	case first != nil && first.Mode().IsRegular():
		return "", nil, refusef("%q is a file\nTo plan from it: hench plan --from %s", args[0], args[0])
	default:
		idea, args = args[0], args[1:]
	}
	idea = strings.TrimSpace(idea)
	switch {
	case err != nil:
		return "", nil, refusef("read the idea: %w", err)
	case idea == "":
		return "", nil, errors.New("there is nothing to plan\nSay what you want, as in: hench plan \"Add gift cards\", or hench plan --from spec.md")
	case utf8.RuneCountInString(idea) > brief.MaxIdea:
		return "", nil, refusef("the idea is over %d characters\nLeave the details in a file of the repo, and name that in a shorter one.", brief.MaxIdea)
	}
	return idea, args, nil
}

// placeProposal tells the planner of the backlog, if there is one, and finds the parent before anything is spent.
func (p *project) placeProposal(plan *proposal, input *brief.PlanInput, parentRef string) error {
	b, err := p.openBacklog(readBacklog)
	if errors.Is(err, errNoBacklog) && parentRef == "" {
		return nil
	}
	if err != nil {
		return err
	}
	v, err := b.View()
	if err == nil {
		err = v.TakesProposals()
	}
	if err != nil {
		return err
	}
	for _, t := range v.Units(backlog.Filter{}) {
		if !t.Status.Closed() {
			input.Open = append(input.Open, t.Title)
		}
	}
	if parentRef == "" {
		return nil
	}
	parent, err := v.Find(parentRef)
	if err != nil {
		return refusef("--parent: %w", err)
	}
	plan.Parent, plan.Title, input.Parent = parent.ID, parent.Title, parent.Title
	return nil
}

// epicFor names an epic after a specification's heading or an idea's first line.
// Its description reaches the brief of each task.
func epicFor(idea, from string) (title, description string) {
	title, _, _ = strings.Cut(idea, "\n")
	if _, heading, found := strings.Cut("\n"+idea, "\n# "); found {
		title, _, _ = strings.Cut(heading, "\n")
	}
	title = ui.Clip(ui.OneLine(strings.Trim(title, "#- \t\r")), 80)
	if title == "" {
		title = "Plan"
	}
	if from != "" && from != "-" {
		idea = "Planned from " + filepath.Base(from) + ".\n\n" + idea
	}
	if idea == title {
		return title, ""
	}
	return title, brief.Clip(idea, 2000)
}

// offerProposal shows a proposal, and saves it if the user wants that. Until then it is kept.
func (a *app) offerProposal(ctx context.Context, p *project, plan *proposal, f planFlags) (err error) {
	keepErr := p.keepProposal(plan)
	if !f.asJSON {
		a.printProposal(plan)
	}
	if !f.yes && !f.asJSON && a.interactive() {
		f.yes, err = a.confirm(ctx, "\nSave "+ui.Plural(len(plan.Tasks), "task")+"?")
	}
	if f.yes {
		return a.saveProposal(p, plan, f.asJSON)
	}
	if keepErr == nil {
		a.notef("Nothing is saved. To save these tasks, at no further cost: hench plan --save\nTo change them first, edit %s", p.proposalPath())
	}
	if f.asJSON {
		err = a.printJSON(plan)
	}
	return errors.Join(err, keepErr)
}
