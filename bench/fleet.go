package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"hench/internal/testkit/devserver"
)

// fleetGain compares several workers with one, on the same backlog.
type fleetGain struct {
	backlog sideBySide // its slots are those of each worker
	workers int
	minGain float64
}

func (g fleetGain) measure(ctx context.Context, l *lab) ([]row, error) {
	r := row{name: fmt.Sprintf("%d tasks on %d workers of %d slots, times sooner than on one", g.backlog.tasks, g.workers, g.backlog.slots), floor: g.minGain, unit: factor}
	many, err := runFleet(ctx, l, g.backlog, g.workers)
	if errors.Is(err, devserver.ErrMissing) {
		r.skipped = "needs the Temporal CLI"
		return []row{r}, nil
	} else if err != nil {
		return nil, err
	}
	one, err := runFleet(ctx, l, g.backlog, 1)
	r.value = one.took.Seconds() / many.took.Seconds()
	r.note = fmt.Sprintf("%.1f s against %.1f s", many.took.Seconds(), one.took.Seconds())
	return []row{r}, err
}

// fleetRate finds what a task costs a fleet, with an agent and a gate that take no time.
type fleetRate struct {
	backlog sideBySide
	workers int
}

func (f fleetRate) measure(ctx context.Context, l *lab) ([]row, error) {
	run, err := runFleet(ctx, l, f.backlog, f.workers)
	if errors.Is(err, devserver.ErrMissing) {
		return []row{{name: "time a task", skipped: "needs the Temporal CLI"}}, nil
	}
	tasks := float64(f.backlog.tasks)
	return []row{
		{name: fmt.Sprintf("time a task, of %d on %d workers", f.backlog.tasks, f.workers), value: milliseconds(run.took) / tasks, unit: ms},
		{name: "the workers' processor time a task, git's on both sides included", value: milliseconds(run.workers) / tasks, unit: ms},
		{name: "the Temporal server's processor time a task", value: milliseconds(run.server) / tasks, unit: ms},
		{name: "pushes a task", value: float64(run.pushes) / tasks, unit: count},
		{name: "fetches a task", value: float64(run.fetches) / tasks, unit: count},
	}, err
}

// fleetRun is what a run has cost. Processor times include those of child processes.
type fleetRun struct {
	took, workers, server time.Duration
	pushes, fetches       int // the workers'
}

// runFleet runs a backlog on a server, a bare remote and workers of its own, all on this machine.
func runFleet(ctx context.Context, l *lab, backlog sideBySide, workers int) (run fleetRun, err error) {
	dir, err := os.MkdirTemp(l.root, "fleet-")
	if err != nil {
		return run, err
	}
	server, err := devserver.Start(ctx, dir)
	if err != nil {
		return run, err
	}
	defer func() { server.Kill(); run.server = server.ProcessorTime() }()
	tasks, err := backlog.prepare(ctx, l)
	if err := errors.Join(err, l.build(ctx, "hench-fleet")); err != nil {
		return run, err
	}
	if err := l.runAll(ctx, dir, []string{"git", "clone", "-q", "--bare", tasks.origin, "remote.git"}, []string{"git", "clone", "-q", "remote.git", "starter"}); err != nil {
		return run, err
	}
	plans, err := tasks.writePlans(l)
	if err != nil {
		return run, err
	}
	env, packets := []string{"BENCH_PLANS=" + plans, "TEMPORAL_ADDRESS=" + server.Address}, filepath.Join(dir, "trace")
	for i := range workers {
		name := fmt.Sprint("worker", i)
		worker := l.prepare(ctx, filepath.Join(dir, name), command{
			args: []string{"hench-fleet", "worker", "--slots", strconv.Itoa(backlog.slots), "--name", name}, env: append(slices.Clip(env), "GIT_TRACE="+packets),
		})
		if err := l.runAll(ctx, dir, []string{"git", "clone", "-q", "remote.git", name}); err != nil {
			return run, err
		}
		if err := startWorker(worker); err != nil {
			return run, err
		}
		defer func() {
			_ = worker.Process.Signal(syscall.SIGTERM)
			_ = worker.Wait() // It exits with the code for SIGTERM.
			run.workers += worker.ProcessState.UserTime() + worker.ProcessState.SystemTime()
		}()
	}

	starter := filepath.Join(dir, "starter")
	if _, run.took, err = l.run(ctx, starter, command{args: []string{"hench-fleet", "run", "--loop", "--gate", tasks.gate}, env: env}); err != nil {
		return run, err
	}
	trace, err := os.ReadFile(packets)
	run.pushes = strings.Count(string(trace), "built-in: git push")
	run.fetches = strings.Count(string(trace), "built-in: git fetch ")
	_, landedErr := tasks.readCommits(ctx, l, starter)
	return run, errors.Join(err, landedErr)
}

// startWorker starts a worker, and returns once it takes requests.
func startWorker(worker *exec.Cmd) error {
	log, err := worker.StderrPipe()
	if err == nil {
		err = worker.Start()
	}
	if err != nil {
		return err
	}
	var said []string
	for lines := bufio.NewScanner(log); lines.Scan(); said = append(said, lines.Text()) {
		if strings.Contains(lines.Text(), "serves this repo") {
			go io.Copy(io.Discard, log) //nolint:errcheck // it ends with the worker
			return nil
		}
	}
	return fmt.Errorf("a worker has ended: %w\n%s", worker.Wait(), strings.Join(said, "\n"))
}
