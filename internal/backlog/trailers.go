package backlog

import (
	"strings"

	"hench/internal/git"
)

// TrailerKeys are the keys of the trailers that tie a commit to its task and its attempt.
type TrailerKeys struct {
	Status  string // its value is the task's id, followed by the change of status
	Item    string // its value is the task's id
	Attempt string // its value is the agent and the model, followed by AttemptMark and the attempt's id
}

// OwnKeys returns the keys for any work but that of a Rex store.
func OwnKeys() TrailerKeys {
	return TrailerKeys{Status: "Hench-Status", Item: "Hench-Task", Attempt: "Hench-Agent"}
}

// rexKeys returns the keys for the tasks of a Rex store, which n-dx reads too.
// The commits of earlier releases have them for every kind of backlog.
func rexKeys() TrailerKeys {
	return TrailerKeys{Status: "N-DX-Status", Item: "N-DX-Item", Attempt: "N-DX"}
}

// keysFor returns the keys for the tasks of a task file, or of a Rex store if file is nil.
func keysFor(file *File) TrailerKeys {
	if file == nil {
		return rexKeys()
	}
	return OwnKeys()
}

// KeysIn returns the keys that a commit uses, so that its revisions and its revert can use the same.
func KeysIn(commit git.Commit) TrailerKeys {
	if rex := rexKeys(); strings.Contains(commit.Message, "\n"+rex.Item+": ") || strings.Contains(commit.Message, "\n"+rex.Status+": ") {
		return rex
	}
	return OwnKeys()
}
