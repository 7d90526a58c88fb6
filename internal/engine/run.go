package engine

import (
	"os"
	"sync"
	"time"

	"hench/internal/agent"
	"hench/internal/core"
	"hench/internal/git"
	"hench/internal/journal"
	"hench/internal/workspace"
)

// Run is one invocation: a source of work, its agents and the user's checkout.
type Run struct {
	ID        string
	Lease     *Lease
	Workspace *workspace.Workspace
	Dir       string // the project's folder
	Source    Source
	Origin    Origin
	Branch    git.Branch // on a fleet's worker, the remote branch that work is for
	Pool      *Pool      // nil works in the checkout itself
	Metric    *Metric    // may be nil

	// Plan says how to work on an item that has been selected.
	Plan      func(*Selection) (Plan, error)
	Price     Pricer
	GateRules GateRules
	// Steering takes the notes that the user has left for the next brief. It may be nil.
	Steering func() []string

	Told    []string // the accounts that the user has heard of already
	Secrets []string // values to redact, beside the keys in the environment
	Limits  Limits
	Clock   Clock
	Journal *journal.Journal
	Records journal.Records

	config   git.Config
	subjects []string
	redactor agent.Redactor
	events   chan<- core.Event
	source   *sharedSource
	errand   *Errand // set on a fleet's worker, in a copy of the run for each
	*shared
}

// shared is what the commands of a run have in common on one machine.
type shared struct {
	home *site // the user's checkout; nil on a fleet's worker

	// trunk is where work lands: home, unless the queue has had to turn to another branch.
	// Its mutex is held through a landing. To change it takes mu too, so that branch need not wait for one.
	trunkMu sync.Mutex
	trunk   *site
	// ahead is held while the source says that an item is done and the branch does not, so that nothing is selected on that word.
	ahead sync.Mutex
	// deskMu is held through a command at a fleet worker's desk, whose files are those of deskView.
	deskMu    sync.Mutex
	deskView  git.Hash
	deskMoved time.Time

	mu            sync.Mutex
	allowance     core.Allowance
	setup         git.Setup
	branchFailure string          // the gate's digest for the branch as it stands
	reported      map[string]bool // what the journal has named already
	denied        []string        // folders in which the sandbox has denied a write
}

// open readies the run for its first command.
func (r *Run) open() {
	r.redactor = agent.NewRedactor(os.Environ(), r.Secrets...)
	r.shared = &shared{reported: map[string]bool{}, setup: r.Workspace.Repo.Setup()}
	for _, account := range r.Told {
		r.reported[account] = true
	}
}

// Limits are a run's deadlines.
type Limits struct {
	Attempt, Idle, Gate time.Duration
	Run                 time.Duration // of time awake; 0 is none
	Until               time.Time     // by the wall clock; zero is none
}

// site is a checkout, with the keeper that starts what runs there.
type site struct {
	lease *Lease
	ws    *workspace.Workspace
	dir   string   // the project's folder in it
	env   []string // for what runs there

	installed string // the lockfiles that its set-up last ran for
	used      bool   // something has run there since it was made
	away      bool   // the user may have been at it since its last scan
}

// isNews reports whether the run has yet to tell of something.
func (r *Run) isNews(key string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	told := r.reported[key]
	r.reported[key] = true
	return !told
}
