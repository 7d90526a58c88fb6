package brief

import "strings"

// How much of the landed work a revision's brief holds. The agent can read the rest in the checkout.
const (
	MaxRevisedDiff  = 48_000 // bytes of the first commit's diff
	MaxRevisionDiff = 8_000  // bytes of each earlier revision's
	MaxRevisions    = 5      // earlier revisions, of which the latest are kept
	MaxComment      = 24_000 // characters of the user's comment
)

// RevisionInput is everything that the brief for a revision may hold.
type RevisionInput struct {
	Comment   string
	Task      TaskInput // only the title, description, body and criteria are used
	Objective string    // replaces Task for a goal's step
	Backlog   []string  // the paths of the backlog's files

	Landed        Change
	Revisions     []Change // oldest first
	MoreRevisions int      // the number of older revisions that the caller left out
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

// AskedOfRevision describes a revision for a reviewer.
func AskedOfRevision(in RevisionInput) string {
	return strings.TrimSpace(render("asked-of-revision", in))
}

// FirstAsked describes the task whose work is being revised.
func (in RevisionInput) FirstAsked() string { return Asked(in.Task) }
