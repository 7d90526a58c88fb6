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

// Outbox sends news in order, beside the run.
type Outbox struct {
	queue  chan News
	done   chan struct{}
	cancel context.CancelCauseFunc
}

// Open starts an outbox. failed is called from its goroutine, for each piece of news that did not go out.
func Open(send Sender, failed func(error)) *Outbox {
	ctx, cancel := context.WithCancelCause(context.Background())
	o := &Outbox{queue: make(chan News, maxQueued), done: make(chan struct{}), cancel: cancel}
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

// Post never blocks: it drops news when too much is waiting.
func (o *Outbox) Post(news News) {
	select {
	case o.queue <- news:
	default:
	}
}

// Close gives what is waiting a short time to go out. Nothing may be posted after it.
func (o *Outbox) Close() {
	close(o.queue)
	defer time.AfterFunc(closeGrace, func() { o.cancel(errTooSlow) }).Stop()
	<-o.done
}
