package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"hench/internal/agent"
	"hench/internal/core"
	"hench/internal/git"
	"hench/internal/journal"
	"hench/internal/workspace"
)

// Run is one invocation: a source of work, an agent and a checkout. All fields are required.
type Run struct {
	ID        string
	Lease     *Lease
	Workspace *workspace.Workspace
	Dir       string // where the agent and the gate run
	Source    Source
	Origin    Origin

	Agents []Worker // as in the core's state
	Access agent.Access

	Limits  Limits
	Clock   Clock
	Journal *journal.Journal
	Records journal.Records

	config   git.Config
	subjects []string
	redactor agent.Redactor
	events   chan core.Event

	branchFailure string // the gate's digest for the branch as it stands
	job           job
	untidy        error           // why the checkout could not be cleared after the last landing
	reported      map[string]bool // paths that the journal has named as left out
}

// Worker is an agent with the model to ask it for, which may be empty.
type Worker struct {
	Agent agent.Agent
	Model string
}

// Limits are a run's deadlines.
type Limits struct {
	Attempt, Idle, Gate time.Duration
	Run                 time.Duration // 0 is none
}

// job is what the commands pass to one another about the item under way.
type job struct {
	work    workspace.Work // in the checkout
	refusal *Refusal       // of that work
	takeUp  git.Hash       // a shelf of refused work to start from
	shelf   git.Hash       // where the work last went
	worker  Worker
	session string // the agent's, for going on after a wait

	// The open attempt, or the last one:
	attempt *Attempt
	record  *journal.Record
	mark    workspace.Mark
	env     []string
	message string
	unswept bool // the gate has run, and no scan has looked for what it left
}

// Prepare finds out, at no cost, whether the run will be able to call its agent and to commit.
func (r *Run) Prepare(ctx context.Context, repo *git.Repo) error {
	if head, err := repo.Resolve(ctx, "HEAD"); err != nil || head == "" {
		return cmp.Or(err, workspace.ErrNoCommit)
	}
	if !repo.HasIdentity(ctx) {
		return errors.New("git has no identity to commit with\nSet one: git config --global user.name \"Your Name\" && git config --global user.email you@example.com")
	}
	for _, worker := range r.Agents {
		if err := worker.Agent.Check(ctx); err != nil {
			return err
		}
	}
	var err error
	if r.config, err = repo.Config(ctx); err != nil {
		return err
	}
	if r.config.Sign {
		if err := CheckSigning(ctx, repo); err != nil {
			return err
		}
	}
	commits, err := repo.Log(ctx, git.Range{From: "HEAD", Max: 30})
	for _, commit := range commits {
		r.subjects = append(r.subjects, commit.Subject())
	}
	return err
}

// CheckSigning makes sure that git can sign a commit with no one there to help.
func CheckSigning(ctx context.Context, repo *git.Repo) error {
	hurried := *repo
	hurried.Timeout = min(repo.Timeout, 10*time.Second)
	_, err := hurried.CommitTree(ctx, git.NewCommit{Tree: "HEAD^{tree}", Parent: "HEAD", Message: "Try signing", Sign: true})
	if err != nil {
		return fmt.Errorf("commit.gpgsign is on, and git cannot sign unattended: %w\n"+
			"Unlock the key for the night, or turn signing off for this repo: git config commit.gpgsign false", err)
	}
	return nil
}

// env is what the agent, the hooks and the gate get on top of hench's environment.
func (r *Run) env() []string { return append([]string{"HENCH_RUN_ID=" + r.ID}, r.job.env...) }
