// Package plan has an agent turn an idea into tasks, and keeps its proposal until that is saved.
package plan

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"hench/internal/app/exit"
	"hench/internal/app/project"
	"hench/internal/app/run"
	"hench/internal/backlog"
	"hench/internal/brief"
	"hench/internal/ui"
)

// Request is an idea to turn into tasks.
type Request struct {
	Idea   string
	From   string // the file that held the idea; empty or "-" if none did
	Parent string // the id of the item to put the tasks under; empty asks for a new epic
}

// Proposer has an agent read the project of a set-up, which the caller closes, and propose tasks.
type Proposer struct{ *run.Setup }

// Propose returns the agent's tasks, checked but not saved.
func (p *Proposer) Propose(ctx context.Context, req Request) (*Proposal, error) {
	input := brief.PlanInput{Idea: req.Idea}
	plan := &Proposal{FormatVersion: proposalVersion}
	if plan.Replaces = taskFileAt(p.Project, req.From); plan.Replaces != "" {
		p.Project.Tasks = p.Project.Layout.Rex
		input.Idea += "\n\nThe text above is the project's task file. Plan all the work in it that is open, and none that is done."
	}
	if err := findParent(p.Project, plan, &input, req.Parent); err != nil {
		return nil, exit.Refuse(err)
	}
	p.Engine.FindSecrets(ctx, "HEAD")
	if plan.Parent == "" {
		plan.Title, plan.Description = epicFor(p.Engine.Secrets.Replace(req.Idea), req.From)
	}
	if err := p.ask(ctx, input, plan); err != nil {
		return nil, err
	}
	return plan, nil
}

// taskFileAt returns the name of the project's task file at a path, if there is one. Tasks that are planned
// from that file go to the Rex store, which then takes its place.
func taskFileAt(p *project.Project, path string) string {
	from, err := os.Stat(path)
	if err != nil {
		return ""
	}
	for _, name := range p.ObviousTaskFiles() {
		if info, err := os.Stat(p.Layout.Abs(name)); err == nil && os.SameFile(from, info) {
			return name
		}
	}
	return ""
}

// findParent gives the planner the backlog's open tasks, and finds the parent item before anything is spent.
func findParent(p *project.Project, plan *Proposal, input *brief.PlanInput, parentRef string) error {
	b, err := p.OpenBacklog(project.ReadBacklog)
	if errors.Is(err, project.ErrNoBacklog) && parentRef == "" {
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
		return exit.Refusef("--parent: %w", err)
	}
	plan.Parent = parent.ID
	plan.Title = parent.Title
	input.Parent = parent.Title
	return nil
}

// epicFor returns an epic's title, from a specification's heading or an idea's first line, and its description.
// The description goes into the brief of each of the epic's tasks.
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
