package git

import (
	"context"
	"io"
	"sync"
)

// standby is a git command that has been started ahead of its input.
// Starting up and reading the index are most of its cost, and so overlap with whatever produces that input.
type standby struct {
	input *io.PipeWriter
	wait  func() error
}

func (r *Repo) startAhead(ctx context.Context, args ...string) standby {
	reader, writer := io.Pipe()
	done := make(chan error, 1)
	go func() {
		_, err := r.exec(ctx, call{args: args, input: reader})
		_ = reader.Close()
		done <- err
	}()
	return standby{writer, sync.OnceValue(func() error { return <-done })}
}

func (s standby) finish(input string) error {
	if input != "" {
		_, _ = io.WriteString(s.input, input) // if git has gone, its own error says why
	}
	_ = s.input.Close()
	return s.wait()
}

// Cancel ends the command with nothing done, unless it has had its input.
func (s standby) Cancel() { _ = s.finish("") }
