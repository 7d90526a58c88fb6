package fleet

import (
	"encoding/json"
	"slices"
	"sync"

	"hench/internal/engine"
	"hench/internal/git"
	"hench/internal/journal"
	"hench/internal/slot"
)

// result is the outcome of one request. A job's ref is a chain of commits, one
// for each result, whose trees hold the files of the attempt's record.
type result struct {
	eventList
	Sender   string // the execution that pushed it; for a call that is written off, the events are another execution's
	Answer   Wire
	Progress engine.Progress
	Files    []string
	Shelves  []slot.Shelf
	Fault    string // why a command failed
	Unready  bool   // the fault was in a slot's set-up
}

// outline keeps only what is needed to put the result's work on a shelf.
func (res result) outline() any {
	outline := result{eventList: eventList{Seq: res.Seq, Job: res.Job}, Shelves: res.Shelves}
	outline.Progress.Entry.Parked = res.Progress.Entry.Parked
	return outline
}

// code lists the commits that must travel with the result.
func (res result) code() []git.Hash {
	commits := []git.Hash{res.Progress.Entry.Parked.Commit, res.Progress.Entry.Candidate.Commit, res.Progress.Shelf.Commit, res.Progress.Work.Generated}
	commits = append(commits, res.Progress.Entry.Candidate.Generated...)
	commits = append(commits, res.Progress.Receipt.Commit) // A pull request's commit is on no branch that a follower fetches.
	for _, shelf := range res.Shelves {
		commits = append(commits, shelf.Commit)
	}
	return commits
}

// eventList is the events of one try at a request. A result has all of them,
// and a heartbeat the most important.
type eventList struct {
	Seq, Job, After int
	Try             string
	Events          []numbered
}

// numbered is an event with the number by which a follower skips those that it
// has seen. N is 0 for an event that no heartbeat can hold.
type numbered struct {
	N     int
	Event journal.Event
}

func (s eventList) events() []journal.Event {
	events := make([]journal.Event, len(s.Events))
	for i, e := range s.Events {
		events[i] = e.Event
	}
	return events
}

// liveChatter is how many of a call's latest actions a heartbeat holds.
const liveChatter = 8

// eventBuffer collects the events of an execution. It is safe for concurrent use.
type eventBuffer struct {
	mu    sync.Mutex
	list  eventList
	count int
}

func (b *eventBuffer) add(e journal.Event) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.count++
	if len(b.list.Events) > journal.MaxChatter+liveChatter*8 { // The transcript has what is dropped.
		if i := slices.IndexFunc(b.list.Events[journal.MaxChatter:], func(e numbered) bool { return e.Event.IsChatter() }); i >= 0 {
			b.list.Events = slices.Delete(b.list.Events, journal.MaxChatter+i, journal.MaxChatter+i+1)
		}
	}
	b.list.Events = append(b.list.Events, numbered{b.count, e})
}

// restart drops the events. If from has any, the buffer continues that try's
// list.
func (b *eventBuffer) restart(from eventList) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.list.Events = from.Events
	if len(from.Events) > 0 {
		b.list.Try = from.Try
		b.count = from.Events[len(from.Events)-1].N
	}
}

func (b *eventBuffer) whole() eventList {
	b.mu.Lock()
	defer b.mu.Unlock()
	whole := b.list
	whole.Events = slices.Clone(whole.Events)
	return whole
}

// live returns the list as JSON, with only the latest actions and the latest
// running total.
func (b *eventBuffer) live() string {
	s := b.whole()
	room := map[journal.Kind]int{journal.Activity: liveChatter, journal.Spending: 1}
	slices.Reverse(s.Events)
	s.Events = slices.DeleteFunc(s.Events, func(e numbered) bool {
		room[e.Event.Kind]--
		return e.Event.IsChatter() && room[e.Event.Kind] < 0
	})
	slices.Reverse(s.Events)
	data, _ := json.Marshal(s) // Events always encode.
	return string(data)
}

func (k key) openEvents(sealed Sealed) (s eventList, err error) {
	text, err := k.open(sealed)
	if text != "" {
		err = json.Unmarshal([]byte(text), &s)
	}
	return s, err
}
