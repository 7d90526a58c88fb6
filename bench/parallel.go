package main

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// drawSeed gives 40 tasks that take 85 s one at a time, as their distribution leads one to expect, and ideally 10.2 s on 8 slots.
const drawSeed = 264

// sideBySide times a parallel run in slots that are made, start-up included, whose agent and gate only sleep.
type sideBySide struct {
	tasks, slots int
	median       time.Duration // of the agent's time, which is log-normal with a sigma of 1
	even         bool          // or else the same for every task
	gate         time.Duration
	blockers     int  // the most that a task has
	collideEvery int  // one task in so many changes the same line; 0 for none
	long         bool // run it once, and take the private memory too
	maxRatio     float64
}

type timedTask struct {
	item
	takes    time.Duration
	blockers []int // all earlier in the list
}

func (s sideBySide) draw() []timedTask {
	times, edges := rand.New(rand.NewPCG(drawSeed, 0)), rand.New(rand.NewPCG(drawSeed, 1))
	tasks := make([]timedTask, s.tasks)
	for i := range tasks {
		t := &tasks[i]
		t.item = item{level: "task", name: fmt.Sprintf("%03d", i)}
		t.takes = time.Duration(float64(s.median) * math.Exp(times.NormFloat64())).Round(time.Millisecond)
		if s.even {
			t.takes = s.median
		}
		t.blockers = edges.Perm(i)[:min(i, edges.IntN(s.blockers+1))]
		for _, blocker := range t.blockers {
			t.blockedBy = append(t.blockedBy, tasks[blocker].id())
		}
	}
	return tasks
}

// ideal is the first gate, the tasks in order on slots that are never idle, and one last gate.
func (s sideBySide) ideal(tasks []timedTask) time.Duration {
	free := make([]time.Duration, s.slots)
	for _, t := range tasks {
		free[slices.Index(free, slices.Min(free))] += t.takes
	}
	return s.gate + slices.Max(free) + s.gate
}

// criticalPath is the first gate and the longest chain of tasks, each with its gate.
func (s sideBySide) criticalPath(tasks []timedTask) time.Duration {
	landed := make([]time.Duration, len(tasks))
	for i, t := range tasks {
		for _, blocker := range t.blockers {
			landed[i] = max(landed[i], landed[blocker])
		}
		landed[i] += t.takes + s.gate
	}
	return s.gate + slices.Max(landed)
}

func (s sideBySide) measure(ctx context.Context, l *lab) ([]row, error) {
	tasks := s.draw()
	origin, hench, err := s.prepare(ctx, l, tasks)
	if err != nil {
		return nil, err
	}
	var times []time.Duration
	var calls int
	once := func(env []string) error {
		took, made, err := s.once(ctx, l, origin, command{args: hench.args, env: slices.Concat(hench.env, env)})
		times, calls = append(times, took), max(calls, made)
		return err
	}
	var more []row
	if s.long {
		more, err = peakMemory(l, 0, once)
	}
	for err == nil && (len(times) == 0 || !s.long && len(times) < l.rounds) {
		err = once(nil)
	}
	if err != nil {
		return nil, err
	}

	what, best, serial := "the ideal", s.ideal(tasks), s.gate
	switch {
	case s.blockers > 0:
		what, best = "the critical path", s.criticalPath(tasks)
	case s.collideEvery > 0:
		what = "the ideal if none collided"
		more = append(more, row{name: fmt.Sprintf("agent calls, with %d tasks on one line", s.tasks/s.collideEvery), value: float64(calls)})
	}
	for _, t := range tasks {
		serial += t.takes + s.gate
	}
	took := median(times).Seconds()
	return append([]row{{
		name:  fmt.Sprintf("%d tasks on %d slots, over %s", s.tasks, s.slots, what),
		value: took / best.Seconds(), limit: s.maxRatio, unit: factor,
		note: fmt.Sprintf("%.2f s against %.2f s; one at a time, at least %.0f s", took, best.Seconds(), serial.Seconds()),
	}}, more...), nil
}

// prepare makes the repo to take copies of, and the script that the stand-in follows for each task.
func (s sideBySide) prepare(ctx context.Context, l *lab, tasks []timedTask) (origin string, hench command, err error) {
	sleep, err := exec.LookPath("sleep")
	if err != nil {
		return "", hench, err
	}
	if origin, err = l.newOrigin(ctx, 20, backlog{}); err != nil {
		return "", hench, err
	}
	plans, epic := origin+"-plans", item{level: "epic", name: "all"}
	folder := filepath.Join(origin, ".rex/prd_tree", epic.slug())
	files := map[string]string{}
	var items []item
	for i, t := range tasks {
		file := t.name + ".txt"
		if s.collideEvery > 0 && i%s.collideEvery == 0 {
			file = "work.txt"
		}
		files[filepath.Join(plans, t.id())] = fmt.Sprintf("echo >>'%s/calls'\n'%s' %g\necho %s >%s\n", plans, sleep, t.takes.Seconds(), t.name, file)
		files[filepath.Join(folder, t.file())], items = t.text(nil), append(items, t.item)
	}
	files[filepath.Join(folder, "index.md")] = epic.text(items)
	for path, text := range files {
		if err := writeFile(path, text); err != nil {
			return "", hench, err
		}
	}
	return origin, command{
		args: []string{"hench", "run", "--loop", "--parallel", strconv.Itoa(s.slots), "--gate", fmt.Sprintf("'%s' %g", sleep, s.gate.Seconds())},
		env:  []string{"BENCH_PLANS=" + plans},
	}, l.runAll(ctx, origin, []string{"git", "add", "-A"}, []string{"git", "commit", "-qm", "Add the tasks"}, []string{"git", "gc", "-q"})
}

// once times a run in a fresh copy of origin, checks that every task has landed, and counts the agent's calls.
func (s sideBySide) once(ctx context.Context, l *lab, origin string, hench command) (took time.Duration, calls int, err error) {
	tally := filepath.Join(origin+"-plans", "calls")
	dir, err := l.copyWithSlots(ctx, origin, hench)
	if err == nil {
		err = os.Remove(tally)
	}
	if err != nil {
		return 0, 0, err
	}
	if _, took, err = l.run(ctx, dir, hench); err != nil {
		return 0, 0, err
	}
	if err := s.checkLanded(ctx, l, dir); err != nil {
		return 0, 0, err
	}
	lines, err := os.ReadFile(tally)
	if err != nil {
		return 0, 0, err
	}
	return took, strings.Count(string(lines), "\n"), os.Remove(tally)
}

func (s sideBySide) checkLanded(ctx context.Context, l *lab, dir string) error {
	count, err := l.output(ctx, dir, "git", "rev-list", "--count", "--grep=^N-DX-Item: ", "HEAD", "--", "*.txt")
	if err == nil && count != strconv.Itoa(s.tasks) {
		err = fmt.Errorf("%s tasks have landed, want %d", count, s.tasks)
	}
	return err
}
