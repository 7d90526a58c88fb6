package backlog

import (
	"bytes"
	"cmp"

	"golang.org/x/text/collate"
	"golang.org/x/text/language"
)

// candidate is a task that is ready. Its urgency is the one sort key that claims affect.
type candidate struct {
	*node
	urgency int
}

// order sorts candidates for selection, by a task file's own order or else by Rex's rules.
type order struct {
	// Collating is slow, so a title is collated only when every other key ties, and only once.
	collator *collate.Collator
	buffer   collate.Buffer
	keys     map[string][]byte
}

func (o *order) compare(a, b candidate) int {
	if c := cmp.Or(
		cmp.Compare(a.urgency, b.urgency),
		cmp.Compare(a.Order, b.Order),
		cmp.Compare(a.Priority.rank(), b.Priority.rank()),
		cmp.Compare(b.score, a.score),
		cmp.Compare(a.ancestorPriority, b.ancestorPriority),
		cmp.Compare(b.siblingsDone(), a.siblingsDone()),
		cmp.Compare(b.dependants, a.dependants),
	); c != 0 {
		return c
	}
	return cmp.Or(bytes.Compare(o.titleKey(a.Title), o.titleKey(b.Title)), cmp.Compare(a.seq, b.seq))
}

func (o *order) titleKey(title string) []byte {
	if o.collator == nil {
		o.collator = collate.New(language.Und)
		o.keys = map[string][]byte{}
	}
	key, ok := o.keys[title]
	if !ok {
		o.buffer.Reset()
		key = bytes.Clone(o.collator.KeyFromString(&o.buffer, title))
		o.keys[title] = key
	}
	return key
}

func (s Status) urgency() int {
	switch s {
	case Failing:
		return 0
	case InProgress:
		return 1
	default:
		return 2
	}
}

func (p Priority) rank() int {
	switch p {
	case Critical:
		return 0
	case High:
		return 1
	case Low:
		return 3
	default:
		return 2
	}
}

func (r Requirement) score() int {
	score := 1 + [...]int{6, 4, 1, 0}[r.Priority.rank()]
	switch r.Category {
	case "security":
		score += 4
	case "performance":
		score += 2
	}
	return score
}

// inheritRank sets the sort keys that n inherits from its ancestors.
func (n *node) inheritRank() {
	for _, r := range n.Requirements {
		n.score += r.score()
	}
	if n.parent == nil {
		n.ancestorPriority = Medium.rank()
		return
	}
	n.score += n.parent.score
	n.ancestorPriority = n.parent.Priority.rank()
	if n.parent.parent != nil {
		n.ancestorPriority = min(n.ancestorPriority, n.parent.ancestorPriority)
	}
}

func (n *node) siblingsDone() float64 {
	if n.parent == nil {
		return 0
	}
	return n.parent.doneShare
}

func doneShare(siblings []*node) float64 {
	var done, counted float64
	for _, n := range siblings {
		if n.status == Completed || n.status == Deferred {
			done++
		}
		if n.status != Deleted {
			counted++
		}
	}
	if counted < 2 {
		return 0
	}
	return done / counted
}
