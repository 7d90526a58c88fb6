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
	Senders map[string]Sender // by the name under which a failure is reported
	Since   time.Time         // earlier events send nothing
	// Warn receives the failures that come after the run's last event.
	Warn func(string)
}

// Follow sends notifications for a journal's events. stop waits a few seconds
// for the last ones to go out.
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
