package control

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"hench/internal/journal"
)

const followInterval = 100 * time.Millisecond

// ErrCrashed says that a run's process has gone without writing its last event.
var ErrCrashed = errors.New("the run's process died before the run had ended")

// Follow passes on each of the run's events, from its first to its last.
func (r Run) Follow(ctx context.Context, apply func(journal.Event)) error {
	file, err := os.Open(r.Journal)
	if err != nil {
		return fmt.Errorf("open the run's journal: %w", err)
	}
	defer file.Close()
	if _, err := file.Seek(r.Offset, io.SeekStart); err != nil {
		return fmt.Errorf("read the run's journal: %w", err)
	}
	var line []byte
	for lines, going := bufio.NewReader(file), true; ; {
		part, err := lines.ReadBytes('\n')
		line = append(line, part...)
		switch {
		case err == nil:
			var e journal.Event
			if json.Unmarshal(line, &e) == nil && e.PID == r.PID {
				apply(e)
				if e.Kind == journal.RunEnd {
					return nil
				}
			}
			line = line[:0]
		case !errors.Is(err, io.EOF):
			return fmt.Errorf("read the run's journal: %w", err)
		case !going:
			return ErrCrashed
		default:
			going = r.Going() // One more read follows, for what the run wrote last.
			select {
			case <-ctx.Done():
				return ctx.Err()
			case <-time.After(followInterval):
			}
		}
	}
}
