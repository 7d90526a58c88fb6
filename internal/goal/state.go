package goal

import (
	"encoding/json"

	"hench/internal/brief"
	"hench/internal/engine"
	"hench/internal/git"
	"hench/internal/journal"
)

const stateFile = "hench-state.json"

// state is what hench keeps in a run folder beyond what gnhf does.
type state struct {
	Version int `json:"formatVersion"`
	// Checkout is the git folder of the checkout that began the run.
	Checkout string `json:"checkout,omitempty"`
	// Refusal is set while work waits for a repair. Shelf is set once that work has been shelved.
	Refusal *engine.Refusal `json:"refusal,omitempty"`
	Shelf   string          `json:"shelf,omitempty"`
	// Pending is the work of a step that the end of a run has cut short.
	Pending *engine.Pending `json:"pending,omitempty"`

	Metric *Metric `json:"metric,omitempty"`
	// Question is set from when a step asks it until the step that gets the answer has ended.
	Question  *Question        `json:"question,omitempty"`
	Decisions []brief.Decision `json:"decisions,omitempty"`
}

func (s state) isPending() bool { return s.Shelf != "" || s.Pending != nil || s.Question != nil }

// loadState returns the zero state if the file is missing or damaged. No work is lost by that, since the shelf holds it.
func (f *Folder) loadState() state {
	var s state
	_ = json.Unmarshal([]byte(f.readTrimmed(stateFile)), &s)
	return s
}

func (f *Folder) saveState(s state) error {
	s.Version = journal.FormatVersion
	data, err := json.MarshalIndent(s, "", "  ")
	if err != nil {
		return err
	}
	return f.write(stateFile, string(data)+"\n")
}

// IsPending reports whether a resumed run would have a step, a repair or a question to go on with.
func (f *Folder) IsPending() bool { return f.loadState().isPending() }

// AwaitsRepair reports whether refused work is on the shelf, to be taken up when the run is resumed.
func (f *Folder) AwaitsRepair() bool { return f.loadState().Shelf != "" }

// Pending is the work that a run will take up when it is resumed.
type Pending struct {
	Run      string
	Checkout string   // the git folder of the checkout that began the run
	Shelves  []string // the commits that hold the work
}

// AllPending lists the runs of a repository that have a step, a repair or a question under way.
func AllPending(repo *git.Repo) []Pending {
	var pending []Pending
	for _, f := range allFolders(repo) {
		kept := f.loadState()
		p := Pending{Run: f.ID, Checkout: kept.Checkout, Shelves: []string{kept.Shelf}}
		if kept.Question != nil {
			p.Shelves = append(p.Shelves, kept.Question.Shelf)
		}
		if kept.Pending != nil {
			p.Shelves = append(p.Shelves, string(kept.Pending.Shelf))
		}
		if kept.isPending() {
			pending = append(pending, p)
		}
	}
	return pending
}
