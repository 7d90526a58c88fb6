package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"runtime/debug"
	"time"

	"github.com/creack/pty"

	"hench/internal/core"
	"hench/internal/journal"
	"hench/internal/ui/screen"
)

// busyScreen measures the processor time of a screen whose slots all report tool calls.
// It runs in this process, so that the cost of the run is left out.
type busyScreen struct {
	slots []int
	span  time.Duration
}

// eventGap is the usual time between a slot's events. It is short enough to have every frame drawn.
const eventGap = 100 * time.Millisecond

func (s busyScreen) measure(ctx context.Context, _ *lab) ([]row, error) {
	if runtime.GOOS != "linux" {
		return []row{{name: "processor time a second", skipped: "needs Linux"}}, nil
	}
	var rows []row
	for _, slots := range s.slots {
		name := fmt.Sprintf("processor time a second, slots: %d", slots)
		r, err := atBothSizes(name, limits{}, func(scale int) (time.Duration, error) { return s.play(ctx, slots, scale) })
		if err != nil {
			return nil, err
		}
		rows = append(rows, r)
	}
	return rows, nil
}

func (s busyScreen) play(ctx context.Context, slots, scale int) (time.Duration, error) {
	terminal, tty, err := pty.Open()
	if err != nil {
		return 0, err
	}
	defer terminal.Close()
	defer tty.Close()
	if err := pty.Setsize(terminal, &pty.Winsize{Rows: 40, Cols: 120}); err != nil {
		return 0, err
	}
	var drawn byteCounter
	go func() { _, _ = io.Copy(&drawn, terminal) }()
	live := screen.Start(screen.Options{Out: tty, Now: time.Now})
	defer live.Close(ctx, false)
	add := func(e journal.Event) {
		e.Time = time.Now()
		live.Apply(e)
	}

	add(journal.Event{Kind: journal.RunStart, Start: &journal.Start{Program: "hench", Agent: "claude", Branch: "main", Slots: slots}})
	add(journal.Event{Kind: journal.LoopStart})
	for n := range 2 * usualNight * scale {
		playAttempt(add, n, item{level: "task", name: fmt.Sprint(n / 2)}, toolCallsPerAttempt, attemptID(n))
	}
	inEachSlot := func(e journal.Event) {
		for slot := 1; slot <= slots; slot++ {
			e.Slot, e.Attempt = slot, fmt.Sprint("in slot ", slot)
			e.Item = core.Item{ID: core.ItemID(e.Attempt), Title: "Build task " + e.Attempt}
			add(e)
		}
	}
	for _, kind := range []journal.Kind{journal.ItemStart, journal.AttemptStart, journal.AgentStart} {
		inEachSlot(journal.Event{Kind: kind, Number: 1, Text: "claude"})
	}

	debug.FreeOSMemory() // or what earlier scenarios have left would be cleared on this one's time
	prose, frames := newProse(), int64(s.span/eventGap)
	before, err := processorTime(os.Getpid())
	for frame := int64(0); frame < frames && err == nil; frame++ {
		for range scale {
			inEachSlot(journal.Event{Kind: journal.Activity, Tool: "Bash", Text: prose.words(8)})
		}
		err = sleep(ctx, eventGap)
	}
	after, afterErr := processorTime(os.Getpid())
	if drawn.Load() < 50*frames {
		return 0, fmt.Errorf("the screen drew only %d bytes", drawn.Load())
	}
	return time.Duration(float64(after-before) / s.span.Seconds()), errors.Join(err, afterErr)
}
