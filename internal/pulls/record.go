// Package pulls delivers each task as a pull request, and tends those that are open.
//
// What a run must know of another's work is on the git remote, in a record for each task. A record changes by compare-and-swap,
// in the same push as its branch. It lists the calls to the forge that are due, so any later run can make those that a crash has cut off.
package pulls

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"hench/internal/backlog"
	"hench/internal/brief"
	"hench/internal/core"
	"hench/internal/forge"
	"hench/internal/git"
)

const recordVersion = 1

// record is what all clones know of a task.
type record struct {
	Version int         `json:"formatVersion"`
	Task    core.ItemID `json:"task"`
	Title   string      `json:"title"`
	// LabelledAt and Reopened are those of the task's issue when work on it began.
	LabelledAt time.Time `json:"labelledAt,omitzero"`
	Reopened   bool      `json:"reopened,omitempty"`

	Claim *claim        `json:"claim,omitempty"`
	Job   *job          `json:"job,omitempty"` // of the claim, until its work is delivered
	Stop  *backlog.Stop `json:"stop,omitempty"`
	Pull  *pull         `json:"pull,omitempty"`
	// Again says that the task is to be run anew, though its pull request is closed or merged.
	Again bool `json:"again,omitempty"`
	// Closing says that hench has seen to the closing of the issue after its merge.
	Closing bool     `json:"closing,omitempty"`
	Due     []action `json:"due,omitempty"`

	// Handled lists the comments that an agent has had: those of the pull request, or before there is one of the issue.
	Handled []forge.CommentID `json:"handled,omitempty"`
	// Seen is the activity there at which no comment was new.
	Seen string `json:"seen,omitempty"`
}

// claim keeps other runs from a task.
type claim struct {
	Run      string    `json:"run"`
	Checkout string    `json:"checkout,omitempty"`
	Until    time.Time `json:"until"`
}

// pull is a task's pull request.
type pull struct {
	Number int             `json:"number,omitempty"` // 0 until the forge has opened it
	URL    string          `json:"url,omitempty"`
	State  forge.PullState `json:"state"`
	Closed time.Time       `json:"closed,omitzero"`
	Branch git.Branch      `json:"branch"`
	// Base is the branch that the work is for in the end, and Parent the task whose pull request has to go there first.
	Base   git.Branch  `json:"base"`
	Parent core.ItemID `json:"parent,omitempty"`
	// Into is the number of the Parent's pull request, if this one has been merged into that.
	Into int `json:"into,omitempty"`
	// Onto is the commit that hench last put the work on, and Commits are those that hench has made since.
	Onto    git.Hash   `json:"onto"`
	Commits []git.Hash `json:"commits"`
	Attempt string     `json:"attempt"`         // that made the last of them
	Pushed  time.Time  `json:"pushed,omitzero"` // the first time

	Evidence *core.Evidence `json:"evidence,omitempty"` // of the task's own commit
	// Shown says that every commit of hench's has evidence that allows AutoMerge, which says that the forge has been asked.
	Shown     bool `json:"shown,omitempty"`
	AutoMerge bool `json:"autoMerge,omitempty"`

	LastRound string `json:"lastRound,omitempty"` // the attempt of the latest round
	// Rounds counts the jobs with an agent since a person last spoke. Stopped says that hench has stopped for that.
	Rounds  int  `json:"rounds,omitempty"`
	Stopped bool `json:"stopped,omitempty"`
	// Heard lists the comments at which that count has started again. One may wait through several rounds for its own.
	Heard []forge.CommentID `json:"heard,omitempty"`
	// Tried lists the failed checks and the moves that an agent could not put right, and Trouble says so to the user.
	Tried   []string `json:"tried,omitempty"`
	Trouble string   `json:"trouble,omitempty"`
	// LastReply is the end of what hench last wrote there, to which a person may be replying.
	LastReply string `json:"lastReply,omitempty"`
}

// job is the work that a claim is for. It holds all that another machine needs to go on with it.
type job struct {
	Branch git.Branch  `json:"branch"`
	Base   git.Branch  `json:"base"`
	Parent core.ItemID `json:"parent,omitempty"`
	// Onto is the commit to build on, and Head that of the pull request, if there is one.
	Onto git.Hash `json:"onto"`
	Head git.Hash `json:"head,omitempty"`

	// Move is a commit of all the pull request's changes, if it is to be moved onto Onto.
	// Own then lists its commits, oldest first, unless a person has made one of them.
	Move git.Hash   `json:"move,omitempty"`
	Own  []git.Hash `json:"own,omitempty"`
	// isCleanMove says that the move has no conflict, and so is likely to need no agent.
	isCleanMove bool

	Brief brief.FromForge `json:"brief,omitzero"`
	// Handles and Tries are what goes into the record's Handled and Tried.
	Handles []forge.CommentID `json:"handles,omitempty"`
	Tries   []string          `json:"tries,omitempty"`
	// Request is the comment of `hench revise`.
	Request string `json:"request,omitempty"`
}

func (r *record) isOpen() bool { return r.Pull != nil && r.Pull.State == forge.Open }

// isAtRest reports whether no run has anything left to do with the record.
func (r *record) isAtRest() bool { return r.Claim == nil && r.Job == nil && len(r.Due) == 0 }

func (r *record) isEmpty() bool {
	return r.Claim == nil && r.Stop == nil && r.Pull == nil && len(r.Due) == 0
}

// isOf tells apart two tasks that have had the same id, such as US-001.
func (r *record) isOf(t *backlog.Task, file *backlog.File) bool {
	return file == nil || file.IsIssues() || r.Title == t.Title || backlog.Reworded(r.Title, t.Title)
}

// encode gives the message of the record's commit. In it a forge finds no mention, and no reference to an issue.
func (r *record) encode() (string, error) {
	r.Version = recordVersion
	data, err := json.Marshal(r)
	return "The state of a task\n\n" + strings.NewReplacer("#", `\u0023`, "@", `\u0040`, "/issues/", `/issues\/`, "/pull", `/\u0070ull`).Replace(string(data)), err
}

func decodeRecord(message string) (*record, error) {
	_, text, _ := strings.Cut(message, "\n\n")
	r := &record{}
	err := json.Unmarshal([]byte(text), r)
	switch {
	case r.Version > recordVersion:
		return nil, fmt.Errorf("it has format %d, from a newer hench\nUpgrade hench.", r.Version)
	case err != nil:
		return nil, err
	case r.Task == "" || r.Job != nil && r.Job.Head != "" && (r.Pull == nil || r.Job.Brief.Pull == nil):
		return nil, errIncomplete
	}
	return r, nil
}

var errIncomplete = errors.New("it is incomplete")

// clone returns a copy that shares nothing.
func (r *record) clone() *record {
	twin := &record{}
	data, _ := json.Marshal(r) // it is plain data
	_ = json.Unmarshal(data, twin)
	return twin
}
