package engine

import (
	"time"

	"hench/internal/agent"
	"hench/internal/core"
	"hench/internal/git"
	"hench/internal/journal"
	"hench/internal/sandbox"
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

	// Plan says how to work on an item that has been selected.
	Plan      func(*Selection) (Plan, error)
	Price     Pricer
	GateRules GateRules

	Limits  Limits
	Clock   Clock
	Journal *journal.Journal
	Records journal.Records

	config   git.Config
	subjects []string
	setup    git.Setup
	denials  sandbox.Denials
	redactor agent.Redactor
	events   chan core.Event

	branchFailure string // the gate's digest for the branch as it stands
	job           job
	untidy        error           // why the checkout could not be cleared after the last landing
	reported      map[string]bool // the left-out paths and the shelves that the journal has named
}

// Limits are a run's deadlines.
type Limits struct {
	Attempt, Idle, Gate time.Duration
	Run                 time.Duration // 0 is none
}

// job is what the commands pass to one another about the item under way.
type job struct {
	plan      Plan
	earlier   Earlier
	source    *journal.Record // of the work that a gate-only attempt takes up
	rounds    []journal.ReviewRound
	mustFix   []core.Finding
	askedRuns int

	work    workspace.Work  // in the checkout
	refusal *Refusal        // of that work
	takeUp  git.Hash        // a shelf of refused work to start from
	shelf   workspace.Shelf // where the work last went
	worker  Worker
	session string // the agent's, for going on after a wait

	// The open attempt, or the last one:
	attempt    *Attempt
	record     *journal.Record
	mark       workspace.Mark
	env        []string
	asked      string // what a reviewer holds the work to
	weakenings []string
	gateBase   git.Hash // if not the tip
	message    string
	hookBroken bool // the last hook to refuse lacks a program, which no repair would change
	unswept    bool // the gate has run, and no scan has looked for what it left
}

// env is what the agent, the hooks and the gate get on top of hench's environment.
func (r *Run) env() []string { return append([]string{"HENCH_RUN_ID=" + r.ID}, r.job.env...) }
