package brief

import "strings"

// How much of the landed work a revision's brief holds. The agent can read the rest in the checkout.
const (
	MaxRevisedDiff  = 48_000 // bytes of the first commit's diff
	MaxRevisionDiff = 8_000  // bytes of each earlier revision's
	MaxRevisions    = 5      // the latest
	MaxComment      = 24_000 // characters
)

// RevisionInput is everything that the brief for a revision may hold.
type RevisionInput struct {
	Comment   string
	Task      TaskInput // its title, description, body and criteria
	Objective string    // in place of those, for a goal's step
	Backlog   []string  // its paths

	Landed        Change
	Revisions     []Change // oldest first
	MoreRevisions int      // older ones that the caller left out, knowing MaxRevisions
	Earlier       []Attempt

	Checks  Checks
	Code    string // as the function Code returns it, for a guide alone
	Context string // the context file's text
}

// Change is a commit that has landed.
type Change struct {
	Hash, Message, Diff string
	Cut                 bool // Diff is only the start
}

// Revision returns the prompt for one attempt at a revision.
func Revision(in RevisionInput) string {
	in.Earlier = in.Earlier[max(0, len(in.Earlier)-maxEarlier):]
	return render("revision.tmpl", struct {
		RevisionInput
		Lessons string
	}{in, lessonsSection(in.Checks.Lessons)})
}

// AskedOfRevision puts a revision as a reviewer needs it.
func AskedOfRevision(in RevisionInput) string {
	return strings.TrimSpace(render("asked-of-revision", in))
}

// FirstAsked is the task in words.
func (in RevisionInput) FirstAsked() string { return Asked(in.Task) }
