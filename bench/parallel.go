package main

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"os/exec"
	"slices"
	"time"
)

// drawSeed draws 40 typical tasks. They take 85 s one at a time, and at best
// 10.2 s on 8 slots.
const drawSeed = 264

// The streams of the seeded generator.
const (
	timeStream = iota
	blockerStream
	failureStream // of the first round; each round has the next
)

// sideBySide is a generated backlog for a parallel run, whose agent and gate only wait.
type sideBySide struct {
	tasks, slots int
	median       time.Duration // of the agent's time, which is log-normal with a sigma of 1
	even         bool          // every task takes the median
	gate         standInGate
	blockers     int // the most that a task has
	collideEvery int // one task in so many changes the same line; 0 for none
}

// standInGate takes some time. It then fails, and prints nothing, if the work has a file named *.bad.
type standInGate struct {
	takes time.Duration
	locks bool // only one can run at a time, as with a suite that takes the whole machine
}

// whyNot says what the machine lacks for the gate, if anything.
func (g standInGate) whyNot() string {
	if _, err := exec.LookPath("flock"); g.locks && err != nil {
		return "needs flock"
	}
	return ""
}

// write saves the gate as a script, and returns its command.
func (g standInGate) write(path string) (string, error) {
	wait := fmt.Sprintf("sleep %g", g.takes.Seconds())
	if g.locks {
		flock, err := exec.LookPath("flock")
		if err != nil {
			return "", err
		}
		wait = fmt.Sprintf("'%s' '%s.lock' %s", flock, path, wait)
	}
	return fmt.Sprintf("sh '%s'", path), writeFile(path, "set -e\n"+wait+"\nset -- *.bad\n[ ! -e \"$1\" ]\n")
}

func (s sideBySide) draw() []timedTask {
	times, edges := rand.New(rand.NewPCG(drawSeed, timeStream)), rand.New(rand.NewPCG(drawSeed, blockerStream))
	tasks := make([]timedTask, s.tasks)
	for i := range tasks {
		t := &tasks[i]
		t.item = numberedTask(i)
		t.takes = time.Duration(float64(s.median) * math.Exp(times.NormFloat64())).Round(time.Millisecond)
		if s.even {
			t.takes = s.median
		}
		t.blockers = edges.Perm(i)[:min(i, edges.IntN(s.blockers+1))]
		for _, blocker := range t.blockers {
			t.blockedBy = append(t.blockedBy, tasks[blocker].id())
		}
		t.work = fmt.Sprintf("echo %s >%[1]s.txt", t.name)
		if s.collideEvery > 0 && i%s.collideEvery == 0 {
			t.work = fmt.Sprintf("echo %s >work.txt", t.name)
		}
	}
	return tasks
}

// prepare makes a repo with the backlog, and the gate.
func (s sideBySide) prepare(ctx context.Context, l *lab) (parallelRun, error) {
	origin, err := l.newOrigin(ctx, smallRepo, backlog{})
	if err != nil {
		return parallelRun{}, err
	}
	run := parallelRun{origin: origin, slots: s.slots, tasks: s.draw(), slotsMade: true, mayCollide: s.collideEvery > 0}
	if run.gate, err = s.gate.write(origin + "-gate.sh"); err != nil {
		return run, err
	}
	return run, run.commitTasks(ctx, l)
}

// ideal is the shortest possible run: the first gate, the tasks in order on
// slots that are never idle, and one last gate.
func (s sideBySide) ideal(tasks []timedTask) time.Duration {
	free := make([]time.Duration, s.slots)
	for _, t := range tasks {
		free[slices.Index(free, slices.Min(free))] += t.takes
	}
	return s.gate.takes + slices.Max(free) + s.gate.takes
}

// criticalPath is the first gate and the longest chain of tasks, each with its gate.
func (s sideBySide) criticalPath(tasks []timedTask) time.Duration {
	landed := make([]time.Duration, len(tasks))
	for i, t := range tasks {
		for _, blocker := range t.blockers {
			landed[i] = max(landed[i], landed[blocker])
		}
		landed[i] += t.takes + s.gate.takes
	}
	return s.gate.takes + slices.Max(landed)
}

// nearIdeal compares a run whose gates do not slow each other with the least time that it could take.
type nearIdeal struct {
	backlog        sideBySide
	besideGateEach bool
	maxRatio       float64
}

func (n nearIdeal) measure(ctx context.Context, l *lab) ([]row, error) {
	s := n.backlog
	run, err := s.prepare(ctx, l)
	if err != nil {
		return nil, err
	}
	var times []time.Duration
	var calls int
	for range l.rounds {
		result, err := run.once(ctx, l)
		if err != nil {
			return nil, err
		}
		if result.batched > 0 {
			return nil, fmt.Errorf("%d commits are labelled batch, though each could have had its gate", result.batched)
		}
		times = append(times, result.took)
		calls = max(calls, result.calls)
	}

	what, best := "the ideal", s.ideal(run.tasks)
	took := median(times).Seconds()
	var more string
	switch {
	case s.blockers > 0:
		what = "the critical path"
		best = s.criticalPath(run.tasks)
	case s.collideEvery > 0:
		what = "the ideal if none collided"
		more = fmt.Sprintf("; %d agent calls", calls)
	case n.besideGateEach:
		each, err := run.withGateEach().once(ctx, l)
		if err != nil {
			return nil, err
		}
		more = fmt.Sprintf("; %.2f s with `--gate-each`", each.took.Seconds())
	}
	return []row{{
		name:  fmt.Sprintf("%d tasks on %d slots, over %s", s.tasks, s.slots, what),
		value: took / best.Seconds(), limit: n.maxRatio, unit: factor,
		note: fmt.Sprintf("%.2f s against %.2f s%s", took, best.Seconds(), more),
	}}, nil
}
