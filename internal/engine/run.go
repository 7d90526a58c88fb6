package engine

import (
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
	reported      map[string]bool // the left-out paths and the shelves that the journal has named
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
	attempt    *Attempt
	record     *journal.Record
	mark       workspace.Mark
	env        []string
	message    string
	hookBroken bool // the last hook to refuse lacks a program, which no repair would change
	unswept    bool // the gate has run, and no scan has looked for what it left
}

// env is what the agent, the hooks and the gate get on top of hench's environment.
func (r *Run) env() []string { return append([]string{"HENCH_RUN_ID=" + r.ID}, r.job.env...) }
