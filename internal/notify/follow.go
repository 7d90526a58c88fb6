package notify

import (
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"hench/internal/journal"
)

// Options say whom to tell of a run.
type Options struct {
	Project string
	Senders map[string]Sender // by the names that their failures go under
	Since   time.Time         // what happened before this is not news
	// Warn takes the failures that come after the journal has had its last word.
	Warn func(string)
}

// Follow sends the news in a journal's events. stop gives the last of it a moment to go out.
func Follow(j *journal.Journal, opts Options) (stop func()) {
	var ended atomic.Bool
	var outboxes []*outbox
	lateFailures := make(chan string, len(opts.Senders))
	for name, send := range opts.Senders {
		var once sync.Once
		outboxes = append(outboxes, openOutbox(send, func(err error) {
			text := fmt.Sprintf("%s failed: %v", name, err)
			if ended.Load() {
				once.Do(func() { lateFailures <- text })
			} else {
				j.Warn(text)
			}
		}))
	}

	w := watcher{project: opts.Project}
	j.Listen(func(e journal.Event) {
		if ended.Load() {
			return
		}
		if e.Kind == journal.RunEnd {
			ended.Store(true)
		}
		if news, ok := w.read(e); ok && !e.Time.Before(opts.Since) {
			for _, o := range outboxes {
				o.post(news)
			}
		}
	})

	return func() {
		ended.Store(true)
		var closing sync.WaitGroup
		for _, o := range outboxes {
			closing.Go(o.close)
		}
		closing.Wait()
		close(lateFailures)
		for text := range lateFailures {
			opts.Warn(text)
		}
	}
}
