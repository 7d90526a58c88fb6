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
	Seq int // its number in the run
	// Job is the number of the request that selected the item, or Seq for a request that is about none.
	// After is that of the job's last request, and Ahead the job that made what a Merge is to go onto.
	Job, After, Ahead int
	Commands          []Wire // each but the last must be answered by Done for the next to follow

	Allowance core.Allowance
	Metered   bool          // a cap needs the running total of a call
	Beside    []core.ItemID // for a Select, the items in hand
	First     bool          // for a Select, that no item has been taken yet

	// Gate is the run's, by which a worker proves itself. Doubted says that a Probe has failed on another worker.
	Gate    core.Gate `json:",omitzero"`
	Doubted bool      `json:",omitempty"`
	// LeastFault is the least that any worker has. A worker with no worse a fault answers with the failure, and does not decline.
	LeastFault Fault `json:",omitempty"`

	// Lost asks for a call to be written off, since its worker has gone. Heard is the last of Execution.Live.
	Lost  bool
	Heard Sealed
}

// Command is the last of them.
func (r Request) Command() core.Command { return r.Commands[len(r.Commands)-1].Message }

// Failure is the answer to a request that could not be carried out.
func (r Request) Failure() core.Event { return engine.Failure(r.Command()) }

// Need is what a request takes up on a worker.
type Need int

// The needs. A request with any but the first may take hours.
const (
	NeedsTarget Need = iota
	NeedsTime
	NeedsAgent
	NeedsGate
)

// Need says what the request takes up.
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

// messageKinds gives each message the name under which histories and the remote hold it.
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
