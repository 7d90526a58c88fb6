package engine

import "hench/internal/journal"

// Guidance is what a brief holds that comes from neither the item nor its source.
type Guidance struct {
	Notes   []string // the user's steering notes, oldest first
	Lessons []string // what agents have learned about the repo, the most useful first
}

// guidance returns the notes and lessons for a job's next brief, and logs each note the first time that a brief has it.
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

// tellOfLessons logs an attempt's learnings at once, since the next task may start while this one is still in the queue.
// It must run after the snapshot, which finds the secrets to redact from them.
func (r *Run) tellOfLessons(p *Progress) {
	const most = 10 // the record has all the learnings
	if learnings := p.Attempt.Result.Learnings; len(learnings) > 0 {
		r.log(p, journal.Event{Kind: journal.Learned, Lessons: learnings[:min(len(learnings), most)]})
	}
}
