package brief

// MaxPullDiff is how many bytes of a pull request's diff a brief holds. The agent can read the rest in the checkout.
const MaxPullDiff = 48_000

// FromForge is what a forge adds to a task. All of its text comes from people who are trusted.
type FromForge struct {
	// Discussion holds the comments on the task's issue, or the answered comments on its pull request, oldest first.
	Discussion []Comment `json:"discussion,omitempty"`
	// Pull is set if the work is on the task's open pull request.
	Pull *Pull `json:"pull,omitempty"`
}

// Comment is one that a person has written, perhaps about a line.
type Comment struct {
	Author string `json:"author"`
	Text   string `json:"text"`
	Path   string `json:"path,omitempty"`
	Line   int    `json:"line,omitempty"`
	Hunk   string `json:"hunk,omitempty"`
}

// Pull is what a pull request needs.
type Pull struct {
	// MovesOnto names the branch onto whose latest commit the pull request must be moved. If it is set, that is the only work.
	MovesOnto string        `json:"movesOnto,omitempty"`
	Comments  []Comment     `json:"comments,omitempty"`
	Checks    []FailedCheck `json:"checks,omitempty"`

	Since string `json:"since"` // the commit on which the pull request's own changes are built
	Diff  string `json:"-"`
}

// FailedCheck is a check of a pull request that has failed.
type FailedCheck struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	Log         string `json:"log,omitempty"` // the part that matters
}
