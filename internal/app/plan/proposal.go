package plan

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"hench/internal/app/project"
	"hench/internal/atomicfile"
	"hench/internal/backlog"
	"hench/internal/core"
)

const proposalVersion = 1

// Proposal is a plan as it is kept, and as --json prints it.
type Proposal struct {
	FormatVersion int `json:"formatVersion"`
	// Title and Description describe the new epic. If Parent is set, the tasks go under that item instead.
	Title       string              `json:"title"`
	Description string              `json:"description,omitempty"`
	Parent      core.ItemID         `json:"parent,omitempty"`
	Summary     string              `json:"summary"`
	Tasks       []core.ProposedTask `json:"tasks"`
	// Replaces names the task file that the tasks were planned from, if the Rex store is to replace it as the backlog.
	Replaces string `json:"replaces,omitempty"`

	Record     string       `json:"record"`
	TokenUsage *core.Tokens `json:"tokenUsage"` // null when unknown, as is the cost
	CostUSD    *float64     `json:"costUsd"`

	Saved bool          `json:"saved"`
	IDs   []core.ItemID `json:"ids,omitempty"` // the tasks' ids, once they are saved
}

// Keep stores the proposal as the project's last, so that saving it later costs nothing.
func (plan *Proposal) Keep(p *project.Project) error {
	data, err := json.MarshalIndent(plan, "", "  ")
	if err = cmp.Or(err, os.MkdirAll(filepath.Dir(p.ProposalPath()), 0o777)); err == nil {
		err = atomicfile.Write(p.ProposalPath(), append(data, '\n'), 0o666)
	}
	if err != nil {
		return fmt.Errorf("keep the proposal: %w", err)
	}
	return nil
}

// Kept reads the last proposal, and checks it again, since the user may have edited it.
func Kept(p *project.Project) (*Proposal, error) {
	path, plan := p.ProposalPath(), &Proposal{}
	data, err := backlog.ReadFile(path)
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

// Save adds the proposal's tasks to the backlog, and drops the copy that was kept.
func (plan *Proposal) Save(p *project.Project, warn func(string)) error {
	// Signals are ignored from here on, since the save is quick and half a save would damage the backlog.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	if plan.Replaces != "" {
		p.Tasks = p.Layout.Rex
	}
	b, err := p.OpenBacklog(project.CreateBacklog)
	if err == nil {
		plan.Parent, plan.IDs, err = b.AddProposal(string(plan.Parent), backlog.Task{Title: plan.Title, Description: plan.Description}, plan.Tasks)
	}
	if err != nil {
		return fmt.Errorf("save the plan: %w\nThe proposal is kept. To try again: hench plan --save", err)
	}
	if err := os.Remove(p.ProposalPath()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		warn(err.Error())
	}
	if plan.Replaces != "" {
		warn(fmt.Sprintf("the Rex store is the backlog from now on, and %s is read only when --tasks names it", plan.Replaces))
	}
	plan.Saved = true
	return nil
}
