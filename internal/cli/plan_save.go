package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"hench/internal/atomicfile"
	"hench/internal/backlog"
	"hench/internal/core"
	"hench/internal/ui"
)

const proposalVersion = 1

// proposal is a plan as it is kept, and as --json prints it.
type proposal struct {
	FormatVersion int `json:"formatVersion"`
	// Title and Description are the new epic's, unless Parent names an item that is there.
	Title       string              `json:"title"`
	Description string              `json:"description,omitempty"`
	Parent      core.ItemID         `json:"parent,omitempty"`
	Summary     string              `json:"summary"`
	Tasks       []core.ProposedTask `json:"tasks"`

	Record     string       `json:"record"`
	TokenUsage *core.Tokens `json:"tokenUsage"` // null when unknown, as is the cost
	CostUSD    *float64     `json:"costUsd"`

	Saved bool          `json:"saved"`
	IDs   []core.ItemID `json:"ids,omitempty"` // of the tasks, once they are saved
}

func (p *project) proposalPath() string {
	return filepath.Join(p.repo.GitDir, "hench", "plans", p.prefix, "proposal.json")
}

func (p *project) keepProposal(plan *proposal) error {
	data, err := json.MarshalIndent(plan, "", "  ")
	if err = cmp.Or(err, os.MkdirAll(filepath.Dir(p.proposalPath()), 0o777)); err == nil {
		err = atomicfile.Write(p.proposalPath(), append(data, '\n'), 0o666)
	}
	if err != nil {
		return fmt.Errorf("keep the proposal: %w", err)
	}
	return nil
}

// keptProposal reads the last proposal, and checks it again, since the user may have edited it.
func (p *project) keptProposal() (*proposal, error) {
	path, plan := p.proposalPath(), &proposal{}
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errors.New("no proposal is waiting to be saved\nMake one with `hench plan \"your idea\"`.")
	}
	if err = cmp.Or(err, json.Unmarshal(data, plan)); err != nil {
		return nil, fmt.Errorf("read %s: %w\nCorrect it, or plan again.", path, err)
	}
	if plan.FormatVersion > proposalVersion {
		return nil, fmt.Errorf("%s has format %d; upgrade hench to read it", path, plan.FormatVersion)
	}
	var faults []string
	plan.Tasks, faults = backlog.CheckProposal(plan.Tasks)
	if faults != nil {
		return nil, fmt.Errorf("%s has faults:\n  %s\nCorrect them, or plan again.", path, strings.Join(faults, "\n  "))
	}
	return plan, nil
}

func (a *app) saveKeptProposal(ctx context.Context, args []string, f planFlags) error {
	p, err := a.openRepoProject(ctx, args)
	if err != nil {
		return err
	}
	plan, err := p.keptProposal()
	if err != nil {
		return refuse(err)
	}
	plan.Parent = cmp.Or(core.ItemID(f.parent), plan.Parent)
	return a.saveProposal(p, plan, f.asJSON)
}

func (a *app) saveProposal(p *project, plan *proposal, asJSON bool) error {
	// The save takes a moment, and half of one would do harm.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	b, err := p.openBacklog(createBacklog)
	if err == nil {
		plan.Parent, plan.IDs, err = b.AddProposal(string(plan.Parent), backlog.Task{Title: plan.Title, Description: plan.Description}, plan.Tasks)
	}
	if err != nil {
		return fmt.Errorf("save the plan: %w\nThe proposal is kept. To try again: hench plan --save", err)
	}
	if err := os.Remove(p.proposalPath()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		a.warn(err.Error())
	}
	plan.Saved = true
	if asJSON {
		return a.printJSON(plan)
	}
	a.printf("Saved %s under %s. To start on them: hench run --loop\n", ui.Plural(len(plan.IDs), "task"), plan.Parent)
	return nil
}

func (a *app) printProposal(plan *proposal) {
	a.printf("%s\n", ui.OneLine(plan.Title))
	if plan.Summary != "" {
		a.printf("%s\n", ui.OneLine(plan.Summary))
	}
	for _, t := range plan.Tasks {
		facts := nonBlank[string]([]string{t.Priority + " priority", t.Tier})
		if len(t.DependsOn) > 0 {
			facts = append(facts, "after "+strings.Join(t.DependsOn, ", "))
		}
		a.printf("\n%3s. %s (%s)\n", t.Key, t.Title, strings.Join(facts, "; "))
		for line := range strings.Lines(strings.TrimSpace(t.Description)) {
			a.printf("     %s\n", strings.TrimRight(line, "\r\n"))
		}
		for _, criterion := range t.Criteria {
			a.printf("     - %s\n", ui.OneLine(criterion))
		}
	}
}
