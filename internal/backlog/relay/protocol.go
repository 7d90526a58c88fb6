// Package relay carries an agent's writes to the backlog of the running hench,
// since an agent can write neither the user's checkout nor its git folder.
// A connection to the run's Unix socket carries one JSON request and one JSON response.
package relay

import (
	"errors"

	"hench/internal/backlog"
	"hench/internal/core"
)

// Variable is the environment variable that names the run's socket.
const Variable = "HENCH_RELAY"

// maxRequestBytes bounds what a client can make the run hold in memory.
const maxRequestBytes = 1 << 20

// Location says where the run's backlog is, for a client to read it.
type Location struct {
	Project string // the user's project folder
	Slots   string // the folder that holds the run's slots
	Files   string // the root of the checkout that holds the backlog's files, which can be a copy
	Tasks   string // the task file's name, or the Rex folder
	Ledger  string // the ledger's folder; it may be empty
}

type operation string

const (
	opLocate  operation = "locate"
	opAdd     operation = "add"
	opUpdate  operation = "update"
	opNote    operation = "note"
	opClaim   operation = "claim"
	opUnclaim operation = "unclaim"
)

// request holds the arguments of one operation. The server gives every client only the rights of an agent.
type request struct {
	Operation operation
	Caller    backlog.Caller
	Ref       string // the item; for opAdd, its parent

	Task   newTask          `json:",omitzero"`
	Change backlog.Change   `json:",omitzero"`
	Force  bool             `json:",omitzero"`
	Entry  backlog.LogEntry `json:",omitzero"`
}

// newTask is the part of a backlog.Task that an agent may choose.
type newTask struct {
	Level       backlog.Level
	Title       string
	Priority    backlog.Priority
	Description string
	Criteria    []string
	Tags        []string
	BlockedBy   []core.ItemID
}

// response holds a failure, or else the operation's result.
type response[Result any] struct {
	Result  Result   `json:",omitzero"`
	Failure *failure `json:",omitzero"`
}

// failure is an error in a response: its message, and the facts about its type that callers check.
type failure struct {
	Message string
	Refused bool // it is a *backlog.RequestError
	NoTask  bool // it is backlog.ErrNoTask
	Claimed bool // it is backlog.ErrClaimed
}

func failureOf(err error) *failure {
	_, refused := errors.AsType[*backlog.RequestError](err)
	return &failure{
		Message: err.Error(),
		Refused: refused,
		NoTask:  errors.Is(err, backlog.ErrNoTask),
		Claimed: errors.Is(err, backlog.ErrClaimed),
	}
}

func (f *failure) Error() string { return f.Message }

func (f *failure) Is(target error) bool {
	return f.NoTask && target == backlog.ErrNoTask || f.Claimed && target == backlog.ErrClaimed
}

// restore returns an error that errors.Is and errors.As match as they matched the server's error.
func (f *failure) restore() error {
	if f.Refused {
		return backlog.Refusef("%w", f)
	}
	return f
}

func refuseSize() error {
	return backlog.Refusef("the request is larger than %d MB\nPut long text into a file, and name the file.", maxRequestBytes>>20)
}

func refuseRunBlock() error {
	return backlog.Refusef("an agent in a run cannot change the settings that are saved on a task\nSay in your summary what should change.")
}
