package main

import (
	"context"
	"fmt"
	"path/filepath"
)

// longBacklog compares a late task of one long run with an early one.
type longBacklog struct {
	files       int
	backlog     backlog // with a window of tasks after the last
	early, last int
	maxRatio    float64
}

func (s longBacklog) measure(ctx context.Context, l *lab) ([]row, error) {
	origin, err := l.newOrigin(ctx, s.files, s.backlog)
	if err != nil {
		return nil, err
	}
	dir, err := l.freshCopy(ctx, origin, "long")
	if err != nil {
		return nil, err
	}
	if _, err := l.output(ctx, dir, "hench", "run", "--loop", "--gate", "true"); err != nil {
		return nil, err
	}
	journal, err := readMatch(filepath.Join(dir, ".git", "hench", "journals", "*"))
	if err != nil {
		return nil, err
	}
	starts := landedStarts(journal)
	if want := s.backlog.totalTasks(); len(starts) != want {
		return nil, fmt.Errorf("%d commits, want %d", len(starts), want)
	}
	early, late := timeAround(starts, s.early), timeAround(starts, s.last)
	return []row{{
		name:  fmt.Sprintf("time of task %d, over task %d", s.last, s.early),
		value: late / early, limit: s.maxRatio, unit: factor, note: ms.format(late) + " against " + ms.format(early),
	}}, nil
}
