package brief

// MaxPullDiff is how many bytes of a pull request's diff a brief holds. The agent can read the rest in the checkout.
const MaxPullDiff = 48_000

// FromForge is what a forge adds to a task. All of it comes from people whose words count.
type FromForge struct {
	// Discussion is that of the task's issue, or what has been said and answered on its pull request. Oldest first.
	Discussion []Comment `json:"discussion,omitempty"`
	// Pull is set where the task has a pull request, and the work is on that.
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
	// MovesOnto names the branch that it has to follow. There is nothing else to do then.
	MovesOnto string        `json:"movesOnto,omitempty"`
	Comments  []Comment     `json:"comments,omitempty"`
	Checks    []FailedCheck `json:"checks,omitempty"`

	Since string `json:"since"` // the commit that its own changes follow
	Diff  string `json:"-"`
}

// FailedCheck is one of a pull request's.
type FailedCheck struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	Log         string `json:"log,omitempty"` // the part that matters
}
