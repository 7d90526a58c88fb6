package fleet

import (
	"encoding/json"
	"fmt"
	"reflect"

	"hench/internal/core"
	"hench/internal/engine"
)

// Request asks some worker for a job's next commands.
type Request struct {
	Address
	Seq int // the request's number in the run
	// Job is the Seq of the request that selected the item, or this request's
	// own Seq if it has no item. After is the Seq of the job's previous
	// request. Ahead is the job that made the candidate onto which a Merge
	// goes.
	Job, After, Ahead int
	Commands          []Wire // each runs only if the one before was answered by Done

	Allowance core.Allowance
	Metered   bool          // a cap needs the running total of a call
	Beside    []core.ItemID // for a Select, the items in hand
	First     bool          // for a Select, whether no item has been taken yet

	// Gate is the run's gate, which a worker must pass on the branch. Doubted
	// says that a Probe has failed on another worker.
	Gate    core.Gate `json:",omitzero"`
	Doubted bool      `json:",omitempty"`
	// LeastFault is the mildest fault that any worker has. A worker whose fault
	// is no worse reports its failure instead of declining.
	LeastFault Fault `json:",omitempty"`

	// Lost asks the worker to write off a call whose own worker has gone. Heard
	// is that call's last Execution.Live.
	Lost  bool
	Heard Sealed
}

// Command returns the request's last command.
func (r Request) Command() core.Command { return r.Commands[len(r.Commands)-1].Message }

// Failure is the answer to a request that could not be carried out.
func (r Request) Failure() core.Event { return engine.Failure(r.Command()) }

// Need is the resource that a request occupies on a worker.
type Need int

// The needs. A request that needs the target checkout is short. Any other may
// take hours.
const (
	NeedsTarget Need = iota
	NeedsTime
	NeedsAgent
	NeedsGate
)

// Need returns the resource that the request occupies.
func (r Request) Need() Need {
	if r.Lost {
		return NeedsTarget
	}
	switch r.Command().(type) {
	case core.Work, core.Review:
		return NeedsAgent
	case core.Test, core.Probe, core.Examine:
		return NeedsGate
	case core.Wait:
		return NeedsTime
	default:
		return NeedsTarget
	}
}

// Wire is a command or an event that JSON can carry.
type Wire struct{ core.Message }

// messageKinds gives each message the name under which Temporal's histories and
// the remote store it. The names must never change.
func messageKinds() map[string]core.Message {
	return map[string]core.Message{
		"Select": core.Select{}, "Probe": core.Probe{}, "Wait": core.Wait{}, "Work": core.Work{}, "Review": core.Review{}, "Join": core.Join{},
		"Merge": core.Merge{}, "Test": core.Test{}, "Land": core.Land{}, "Shelve": core.Shelve{}, "Record": core.Record{}, "Release": core.Release{},
		"Examine": core.Examine{}, "Examined": core.Examined{}, "End": core.End{}, "RenewClaims": RenewClaims{},

		"Stirred": core.SourceChanged{}, "Selected": core.Selected{}, "Probed": core.Probed{}, "Worked": core.Worked{}, "Reviewed": core.Reviewed{},
		"Merged": core.Merged{}, "Judged": core.Judged{}, "Done": core.Done{}, "Recalled": core.ItemWithdrawn{}, "Overtaken": core.BranchMoved{},
		"Untaken": core.Untaken{}, "Broke": core.CommandFailed{}, "Spending": core.Spending{}, "Paused": core.Paused{}, "Halt": core.Halt{},
	}
}

// MarshalJSON writes the message under the name of its kind.
func (w Wire) MarshalJSON() ([]byte, error) {
	if w.Message == nil {
		return []byte("null"), nil
	}
	for name, kind := range messageKinds() {
		if reflect.TypeOf(kind) == reflect.TypeOf(w.Message) {
			return json.Marshal(map[string]core.Message{name: w.Message})
		}
	}
	return nil, fmt.Errorf("a fleet cannot carry %T", w.Message)
}

// UnmarshalJSON implements json.Unmarshaler.
func (w *Wire) UnmarshalJSON(data []byte) error {
	var named map[string]json.RawMessage
	if err := json.Unmarshal(data, &named); err != nil || named == nil {
		return err
	}
	for name, kind := range messageKinds() {
		if fields, ok := named[name]; ok {
			message := reflect.New(reflect.TypeOf(kind))
			err := json.Unmarshal(fields, message.Interface())
			w.Message, _ = reflect.TypeAssert[core.Message](message.Elem())
			return err
		}
	}
	return fmt.Errorf("%.100s is no command or event of this version of hench", data)
}
