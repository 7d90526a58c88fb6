package journal

import "hench/internal/core"

// TakeUp is what a later run needs in order to take up an attempt's work.
type TakeUp struct {
	// Asked is a digest of the task or the objective, as the agent was given it.
	Asked string `json:"asked,omitempty"`
	// From is the id of the attempt whose work this one began with.
	From      string   `json:"from,omitempty"`
	Repair    *Refusal `json:"repair,omitempty"`    // what the agent was asked to fix in the work that it began with
	Conflicts []string `json:"conflicts,omitempty"` // the files that were given conflict markers

	Finished bool `json:"finished,omitempty"` // the agent has reported success
	Stop     bool `json:"stop,omitempty"`     // the agent has said that the stop condition holds

	// AtCap says that a cap on time, tokens or cost has cut the attempt short.
	AtCap bool `json:"atCap,omitempty"`

	// Tree holds the finished work, once a snapshot has been taken.
	Tree string `json:"tree,omitempty"`
	// Generated is a commit of the ignored files that the agent has generated.
	Generated string   `json:"generated,omitempty"`
	Messages  []string `json:"messages,omitempty"` // the messages of the agent's own commits
}

// Refusal is a check's verdict against some work.
type Refusal struct {
	By     core.Outcome `json:"by"` // the outcome that the check gave
	Digest string       `json:"digest"`
}
