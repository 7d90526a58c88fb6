package fleet

import (
	"encoding/json"
	"slices"
	"sync"

	"hench/internal/engine"
	"hench/internal/git"
	"hench/internal/journal"
	"hench/internal/workspace"
)

// parcel is what came of one order. A job's ref is a chain of them, and each one's tree holds the files of a record.
type parcel struct {
	story
	Sender   string // the trip; the story is another's where that is written off
	Answer   Wire
	Progress engine.Progress
	Files    []string
	Shelves  []workspace.Shelf
	Fault    string // why a command broke
	Unready  bool   // that was a worktree's set-up
}

// code lists the commits that must travel with the parcel.
func (p parcel) code() []git.Hash {
	commits := []git.Hash{p.Progress.Entry.Shelf.Commit, p.Progress.Entry.Candidate.Commit, p.Progress.Shelf.Commit}
	for _, shelf := range p.Shelves {
		commits = append(commits, shelf.Commit)
	}
	return commits
}

// story is the events of one try at an order: all of them in a parcel, and those that matter most while it is under way.
type story struct {
	Seq, Job, After int
	Try             string
	Events          []numbered
}

// numbered lets a follower tell the events that it has seen. One that only a parcel holds has no number.
type numbered struct {
	N     int
	Event journal.Event
}

func (s story) events() []journal.Event {
	events := make([]journal.Event, len(s.Events))
	for i, e := range s.Events {
		events[i] = e.Event
	}
	return events
}

// liveChatter is how many of a call's latest actions a heartbeat holds.
const liveChatter = 8

// teller keeps a story as it unfolds. It is safe for concurrent use.
type teller struct {
	mu    sync.Mutex
	story story
	told  int
}

func (t *teller) add(e journal.Event) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.told++
	if len(t.story.Events) > journal.MaxChatter+liveChatter*8 { // the transcript has the rest
		if i := slices.IndexFunc(t.story.Events[journal.MaxChatter:], func(e numbered) bool { return e.Event.IsChatter() }); i >= 0 {
			t.story.Events = slices.Delete(t.story.Events, journal.MaxChatter+i, journal.MaxChatter+i+1)
		}
	}
	t.story.Events = append(t.story.Events, numbered{t.told, e})
}

// restart drops what has been told, and goes on from another try's story if that is given.
func (t *teller) restart(from story) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.story.Events = from.Events
	if len(from.Events) > 0 {
		t.story.Try, t.told = from.Try, from.Events[len(from.Events)-1].N
	}
}

func (t *teller) whole() story {
	t.mu.Lock()
	defer t.mu.Unlock()
	whole := t.story
	whole.Events = slices.Clone(whole.Events)
	return whole
}

// live is the story as JSON, less all but its latest actions and its latest total.
func (t *teller) live() string {
	s := t.whole()
	room := map[journal.Kind]int{journal.Activity: liveChatter, journal.Spending: 1}
	slices.Reverse(s.Events)
	s.Events = slices.DeleteFunc(s.Events, func(e numbered) bool {
		room[e.Event.Kind]--
		return e.Event.IsChatter() && room[e.Event.Kind] < 0
	})
	slices.Reverse(s.Events)
	data, _ := json.Marshal(s) // events always encode
	return string(data)
}

func (k key) openStory(sealed Sealed) (s story, err error) {
	text, err := k.open(sealed)
	if text != "" {
		err = json.Unmarshal([]byte(text), &s)
	}
	return s, err
}
