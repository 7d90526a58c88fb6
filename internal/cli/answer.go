package cli

import (
	"errors"
	"slices"
	"strings"

	"hench/internal/app/exit"
	"hench/internal/app/project"
	"hench/internal/backlog"
	"hench/internal/goal"

	"github.com/spf13/cobra"
)

func (a *App) answerCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "answer [ID ANSWER] [folder]",
		Short: "Answer an agent's question, or list those that are open",
		Long: "An agent that needs a decision asks a question, and its work waits on the shelf. " +
			"ID is the id of the task, or the name of the goal's run. After your answer, the run under way or the next run goes on from that work.",
		Example: `  hench answer
  hench answer 7c1e0a52 "Keep the old endpoint until June"`,
		Args: cobra.MaximumNArgs(3),
		RunE: func(cmd *cobra.Command, args []string) error {
			onlyID := len(args) == 1 && args[0] != "."
			blankAnswer := len(args) > 1 && strings.TrimSpace(args[1]) == ""
			if onlyID || blankAnswer {
				return exit.Refusef("the answer is missing\nGive it in quotes: hench answer ID \"…\"")
			}
			p, err := a.openRepoProject(cmd.Context(), args[min(2, len(args)):])
			if err != nil {
				return err
			}
			if len(args) < 2 {
				return a.listQuestions(p, asJSON)
			}
			if err := RefuseAgent("the answer to a question"); err != nil {
				return err
			}
			return a.answer(p, args[0], args[1])
		},
	}
	a.addBacklogFlags(cmd, cmd.Flags())
	cmd.Flags().BoolVar(&asJSON, "json", false, "list the open questions as JSON")
	return cmd
}

func (a *App) answer(p *project.Project, ref, answer string) error {
	if slices.ContainsFunc(goal.OpenQuestions(p.Repo), func(q goal.Question) bool { return q.Run == ref }) {
		if err := goal.Answer(p.Repo, ref, answer); err != nil {
			return err
		}
		a.Printf("Answered. To go on, give the same `hench goal` command again.\n")
		return nil
	}
	b, v, err := p.ViewBacklog(project.WriteBacklog, a.Warn)
	if errors.Is(err, project.ErrNoBacklog) {
		return exit.Refusef("no goal named %q has an open question\nTo see those that are open: hench answer", ref)
	}
	if err != nil {
		return err
	}
	t, err := v.Find(ref)
	if errors.Is(err, backlog.ErrNoTask) {
		return exit.Refusef("no task or goal has the id %q\nTo see the open questions, with their ids: hench answer", ref)
	}
	if err != nil {
		return exit.Refuse(err)
	}
	if err := b.Answer(t, answer); err != nil {
		return refuseRequest(err)
	}
	a.Printf("Answered. %q goes on in the run under way, or in the next: %s\n", t.Title, v.File().Command("run --loop"))
	return nil
}

// openQuestion is a question that waits for an answer.
type openQuestion struct {
	ID       string `json:"id"` // of the task, or the name of the goal's run
	Title    string `json:"title,omitempty"`
	TaskFile string `json:"taskFile,omitempty"` // set if the project has several
	Text     string `json:"question"`
}

func (a *App) listQuestions(p *project.Project, asJSON bool) error {
	open := []openQuestion{}
	for _, q := range goal.OpenQuestions(p.Repo) {
		open = append(open, openQuestion{ID: q.Run, Text: q.Text})
	}
	files := []string{p.Tasks}
	if found := p.ObviousTaskFiles(); p.Tasks == "" && len(found) > 1 {
		files = found
	}
	for _, file := range files {
		p.Tasks = file
		_, v, err := p.ViewBacklog(project.ReadBacklog, a.Warn)
		switch {
		case errors.Is(err, project.ErrNoBacklog):
			continue
		case err != nil && len(files) == 1:
			return err
		case err != nil:
			a.Warn(err.Error())
			continue
		}
		for _, t := range v.Units(backlog.Filter{}) {
			if q := v.Question(t); q != nil {
				question := openQuestion{ID: v.ShortID(t), Title: t.Title, Text: q.Text}
				if len(files) > 1 {
					question.TaskFile = file
				}
				open = append(open, question)
			}
		}
	}
	if asJSON {
		return a.PrintJSON(open)
	}
	if len(open) == 0 {
		a.Notef("No question is open.")
	}
	for _, q := range open {
		heading := strings.TrimSpace(q.ID + "  " + q.Title)
		if q.TaskFile != "" {
			heading += "  (--tasks " + q.TaskFile + ")"
		}
		a.Printf("%s\n", strings.ReplaceAll(heading+"\n"+q.Text, "\n", "\n    "))
	}
	return nil
}
