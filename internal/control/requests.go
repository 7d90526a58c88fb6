package control

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// Request is something that the user asks of a run. It is an empty file in the
// run's folder until the run has acted on it.
type Request string

// The requests.
const (
	Pause   Request = "pause"
	Resume  Request = "resume"
	Stop    Request = "stop"
	StopNow Request = "stop-now"
	Noted   Request = "noted" // a note has been left
)

const (
	requestPrefix = "request-"
	wakePipe      = "bell"
)

// ErrEnded says that a run is no longer going.
var ErrEnded = errors.New("the run has ended")

// Send makes a request, and does not wait for it.
func (r Run) Send(request Request) error {
	err := os.WriteFile(r.path(requestPrefix+stamp()+"."+string(request)), nil, 0o600)
	if errors.Is(err, fs.ErrNotExist) {
		return ErrEnded
	}
	if err != nil {
		return fmt.Errorf("send the run a request: %w", err)
	}
	wake(r.path(wakePipe))
	return nil
}

// Steer leaves a note for the run's later briefs. After ErrEnded, the note waits for the next run.
func (r Run) Steer(note string) error {
	if err := r.board.leave(Note{Text: note}, r.ID); err != nil {
		return err
	}
	return r.Send(Noted)
}

// Pause asks the run to start no new attempt, or to go on.
func (r Run) Pause(on bool) error {
	if on {
		return r.Send(Pause)
	}
	return r.Send(Resume)
}

// Stop asks the run to end after the attempts under way, or at once.
func (r Run) Stop(now bool) error {
	if now {
		return r.Send(StopNow)
	}
	return r.Send(Stop)
}

// AwaitAnswer waits until the run has acted on all requests, or has ended.
func (r Run) AwaitAnswer(ctx context.Context) error {
	return await(ctx, func() bool { return len(list(r.path(""), requestPrefix)) == 0 || !r.Going() })
}

// AwaitEnd waits until the run has ended.
func (r Run) AwaitEnd(ctx context.Context) error {
	return await(ctx, func() bool { return !r.Going() })
}

func await(ctx context.Context, done func() bool) error {
	for !done() {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(5 * time.Millisecond):
		}
	}
	return nil
}

// Requests yields the waiting requests, oldest first. Each counts as answered
// once the loop's body has run.
func (p *Post) Requests() iter.Seq[Request] {
	return func(yield func(Request) bool) {
		for _, name := range list(p.path(""), requestPrefix) {
			if !yield(Request(strings.TrimPrefix(filepath.Ext(name), "."))) {
				return
			}
			_ = os.Remove(p.path(name)) // A request that stays is only repeated, which does no harm.
		}
	}
}
