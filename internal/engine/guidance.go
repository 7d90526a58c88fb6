package engine

import "hench/internal/journal"

// Guidance is what a brief holds that comes from neither the item nor its source.
type Guidance struct {
	Notes   []string // the user's, oldest first
	Lessons []string // about the repo, the most wanted first
}

// guidance is for a brief that is about to be written. The journal tells of each note that a brief has had.
func (r *Run) guidance(p *Progress) Guidance {
	if r.Guidance == nil {
		return Guidance{}
	}
	g := r.Guidance(p.Item.ID)
	for _, note := range g.Notes {
		if r.firstTime("note: " + note) {
			r.Journal.Add(journal.Event{Kind: journal.Steered, Text: note})
		}
	}
	return g
}

// tellOfLessons does not wait for the attempt's end, since the next task may start while this one is in the queue.
// It follows the snapshot, which finds the secrets that the agent has made.
func (r *Run) tellOfLessons(p *Progress) {
	const most = 10 // the record has them all
	if learnings := p.Attempt.Result.Learnings; len(learnings) > 0 {
		r.log(p, journal.Event{Kind: journal.Learned, Lessons: learnings[:min(len(learnings), most)]})
	}
}
