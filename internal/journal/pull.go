package journal

// Pull is a task's pull request, as a run last saw it.
type Pull struct {
	Number int       `json:"number"` // 0 while the forge has yet to open it
	URL    string    `json:"url,omitempty"`
	Branch string    `json:"branch"`
	Base   string    `json:"base"` // the branch that it is for, which is another pull request's if it is stacked
	State  PullState `json:"state"`
	// News says what this run has done to it, if anything.
	News string `json:"news,omitempty"`
	// NeedsUser says why hench can take it no further, if so.
	NeedsUser string `json:"needsUser,omitempty"`
	Issue     string `json:"issue,omitempty"` // the address of the issue that it closes
}

// PullState is how far a pull request has come.
type PullState string

// The states.
const (
	PullPushed PullState = "pushed" // its branch is on the remote, and the next look opens it
	PullOpen   PullState = "open"
	PullMerged PullState = "merged"
	PullClosed PullState = "closed" // unmerged
)
