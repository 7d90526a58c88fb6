package run

import (
	"sync"
	"sync/atomic"
	"time"

	"hench/internal/control"
	"hench/internal/core"
	"hench/internal/engine"
	"hench/internal/journal"
	"hench/internal/secret"
	"hench/internal/ui"
)

const (
	requestInterval = 250 * time.Millisecond
	// rereadInterval is how often the idle slots of a parallel run read the backlog again.
	rereadInterval = 3 * time.Second
)

// requestServer is a run's side of `hench steer`, `pause`, `resume` and `stop`.
type requestServer struct {
	post    *control.Post
	rung    <-chan struct{} // nil with no post
	journal *journal.Journal
	signals *signals
	secrets *secret.Redactor
	paused  bool
	items   atomic.Int64 // that the run has in hand
}

// postRun puts the run on its repo's board. The caller closes the post.
func postRun(s *Setup) (*control.Post, error) {
	board, err := control.BoardOf(s.Project.Repo.CommonDir)
	if err != nil {
		return nil, err
	}
	post, err := board.Post(control.Run{
		ID: s.Engine.ID, Began: s.Clock.Now(), Dir: s.Checkout.Project().Layout.Root, Branch: s.Start.Branch,
		Journal: s.Origin.Journal, Offset: s.Engine.Journal.Began(),
	})
	if err == nil && !s.Start.Fleet { // a fleet's source is with its workers
		keepParkedNotes(s, board)
	}
	return post, err
}

// takeRequests serves the user's requests until the signals are stopped. Its result then waits for that,
// and tells of the notes that came too late. With no post, only the backlog is watched.
func takeRequests(eng *engine.Run, post *control.Post, signals *signals, parallel bool) (finish func()) {
	r := &requestServer{post: post, journal: eng.Journal, signals: signals, secrets: eng.Secrets}
	var requests, rereads <-chan time.Time
	if post != nil {
		eng.Steering = r.takeNotes
		requests = time.Tick(requestInterval)
		r.rung = post.Rung
	}
	if parallel {
		rereads = time.Tick(rereadInterval)
		r.journal.Listen(r.countItems)
	}
	var serving sync.WaitGroup
	serving.Go(func() { r.serve(requests, rereads) })
	return func() {
		serving.Wait()
		if post != nil {
			for _, note := range post.Notes() {
				r.journal.Warn("no brief took your note, so it waits for the next run (`hench steer --clear` drops it): " + r.quote(note))
			}
		}
	}
}

func (r *requestServer) serve(requests, rereads <-chan time.Time) {
	for {
		select {
		case <-r.signals.ended:
			return
		case <-requests:
			r.actOnAll()
		case <-r.rung:
			r.actOnAll()
		case <-rereads:
			if r.items.Load() > 0 { // with none the run is ending, which a slow backlog must not put off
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
		if notes := r.post.Notes(); len(notes) > 0 {
			r.journal.Add(journal.Event{Kind: journal.Notice, Text: "your note waits for the next brief: " + r.quote(notes[len(notes)-1])})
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

// takeNotes gives each note to one brief, however many slots ask at once.
func (r *requestServer) takeNotes() []string {
	var texts []string
	for _, note := range r.post.Notes() {
		if note.Drop() {
			texts = append(texts, note.Text)
			r.journal.Add(journal.Event{Kind: journal.Steered, Text: note.Text})
		}
	}
	return texts
}

func (r *requestServer) quote(note control.Note) string {
	return ui.Clip(r.secrets.Replace(note.Text), 200)
}
