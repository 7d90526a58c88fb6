package run

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"hench/internal/control"
	"hench/internal/core"
	"hench/internal/journal"
	"hench/internal/secret"
)

const (
	requestInterval = 250 * time.Millisecond
	// rereadInterval is how often the idle slots of a parallel run read the backlog again.
	rereadInterval = 3 * time.Second
)

// requestServer is a run's side of `hench steer`, `pause`, `resume` and `stop`.
type requestServer struct {
	post    *control.Post
	woken   <-chan struct{} // nil with no post
	journal *journal.Journal
	signals *signals
	secrets *secret.Redactor
	notes   func() []control.Note
	paused  bool
	items   atomic.Int64 // how many items the run holds
}

// postRun registers the run on its repo's board, where other commands can find it. The caller closes the post.
func postRun(s *Setup) (*control.Post, error) {
	board, err := control.BoardOf(s.Project.Repo.CommonDir)
	if err != nil {
		return nil, err
	}
	post, err := board.Post(control.Run{
		ID: s.Engine.ID, Began: s.Clock.Now(), Dir: s.Checkout.Project().Layout.Root, Tasks: s.Origin.Tasks, Branch: s.Start.Branch,
		Journal: s.Origin.Journal, Offset: s.Engine.Journal.Began(),
	})
	if err == nil {
		s.steering = &steering{setup: s, board: board}
		s.Engine.Journal.Listen(s.steering.apply)
	}
	return post, err
}

// takeRequests serves the user's requests until the signals are stopped. The returned function waits for that.
// With no post, it only has a parallel run reread the backlog.
func takeRequests(s *Setup, post *control.Post, signals *signals) (finish func()) {
	r := &requestServer{post: post, journal: s.Engine.Journal, signals: signals, secrets: s.Engine.Secrets, notes: s.Notes}
	var requests, rereads <-chan time.Time
	if post != nil {
		requests = time.Tick(requestInterval)
		r.woken = post.Woken
	}
	if s.Start.Parallel() {
		rereads = time.Tick(rereadInterval)
		r.journal.Listen(r.countItems)
	}
	var serving sync.WaitGroup
	serving.Go(func() { r.serve(requests, rereads) })
	return serving.Wait
}

func (r *requestServer) serve(requests, rereads <-chan time.Time) {
	for {
		select {
		case <-r.signals.ended:
			return
		case <-requests:
			r.actOnAll()
		case <-r.woken:
			r.actOnAll()
		case <-rereads:
			if r.items.Load() > 0 { // with no items the run is ending, which a slow backlog must not delay
				r.signals.send(core.SourceChanged{})
			}
		}
	}
}

func (r *requestServer) actOnAll() {
	for request := range r.post.Requests() {
		r.act(request)
	}
}

func (r *requestServer) act(request control.Request) {
	switch request {
	case control.Pause, control.Resume:
		on, kind := request == control.Pause, journal.Resumed
		if on {
			kind = journal.Paused
		}
		// A fleet's run may have been paused before this process came to follow it.
		if (on != r.paused || r.signals.outlives) && r.signals.send(core.Paused{On: on}) {
			r.paused = on
			r.journal.Add(journal.Event{Kind: kind})
		}
	case control.Stop, control.StopNow:
		r.signals.halt(core.Halt{Ending: core.Stopped, Force: request == control.StopNow}, "")
	case control.Noted:
		if notes := slices.DeleteFunc(r.notes(), control.Note.IsHeld); len(notes) > 0 {
			r.journal.Add(journal.Event{Kind: journal.Notice, Text: "your note waits for the next brief: " + quoteNote(r.secrets.Replace(notes[len(notes)-1].Text))})
		}
	}
}

func (r *requestServer) countItems(e journal.Event) {
	switch e.Kind {
	case journal.ItemStart:
		r.items.Add(1)
	case journal.ItemEnd:
		r.items.Add(-1)
	default:
	}
}
