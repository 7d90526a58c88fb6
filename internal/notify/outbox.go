package notify

import (
	"context"
	"errors"
	"time"
)

const (
	sendTimeout = 10 * time.Second
	closeGrace  = 5 * time.Second
	maxQueued   = 64
)

var errTooSlow = errors.New("it did not answer in time")

// Sender delivers news, and gives up when the context ends.
type Sender func(context.Context, News) error

// outbox sends news in order, beside the run.
type outbox struct {
	queue  chan News
	done   chan struct{}
	cancel context.CancelCauseFunc
}

// openOutbox starts an outbox. failed is called from its goroutine, for each piece of news that did not go out.
func openOutbox(send Sender, failed func(error)) *outbox {
	ctx, cancel := context.WithCancelCause(context.Background())
	o := &outbox{queue: make(chan News, maxQueued), done: make(chan struct{}), cancel: cancel}
	go func() {
		defer close(o.done)
		for news := range o.queue {
			ctx, stop := context.WithTimeoutCause(ctx, sendTimeout, errTooSlow)
			if err := send(ctx, news); err != nil {
				failed(err)
			}
			stop()
		}
	}()
	return o
}

// post never blocks: it drops news when too much is waiting.
func (o *outbox) post(news News) {
	select {
	case o.queue <- news:
	default:
	}
}

// close gives the queued news closeGrace to go out. Nothing may be posted after
// it.
func (o *outbox) close() {
	close(o.queue)
	defer time.AfterFunc(closeGrace, func() { o.cancel(errTooSlow) }).Stop()
	<-o.done
}
