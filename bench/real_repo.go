package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// addFunction is a task's work, for a folder, its package's name and the task's number.
const addFunction = `cat >'%[1]s/added%[3]d.go' <<END
package %[2]s

func addedSum%[3]d(n int) int { return n + %[3]d }
END
cat >'%[1]s/added%[3]d_test.go' <<END
package %[2]s

import "testing"

func TestAddedSum%[3]d(t *testing.T) {
	if got := addedSum%[3]d(1); got != 1+%[3]d {
		t.Errorf("got %%d", got)
	}
}
END`

// realRepo times a run on a copy of a Go repo, with the repo's own suite as the
// gate. It compares that with a run under --gate-each.
type realRepo struct {
	dir, test    string
	tasks, slots int
	minSeconds   float64 // the target is only for a suite that takes at least this long
	minGain      float64
}

func (s realRepo) measure(ctx context.Context, l *lab) ([]row, error) {
	dir, pathErr := filepath.Abs(s.dir)
	env, goErr := l.linkGo(ctx)
	if err := errors.Join(pathErr, goErr); err != nil {
		return nil, err
	}
	run := parallelRun{gate: s.test, slots: s.slots, env: env}
	var err error
	if run.origin, err = l.freshCopy(ctx, dir, "origin"); err != nil {
		return nil, err
	}
	gate, cores, err := timeSuite(ctx, l, run)
	if err != nil {
		return nil, err
	}
	if run.tasks, err = s.draw(ctx, l, run, gate); err != nil {
		return nil, err
	}
	if err := l.runAll(ctx, run.origin, []string{"git", "reset", "-q", "--hard"}, []string{"git", "clean", "-qfdx"}, []string{"hench", "init"}); err != nil {
		return nil, err
	}
	if err := run.commitTasks(ctx, l); err != nil {
		return nil, err
	}

	batched, err := run.once(ctx, l)
	if err != nil {
		return nil, err
	}
	if batched.newTests != s.tasks {
		return nil, fmt.Errorf("%d commits have a new test as their evidence, want %d", batched.newTests, s.tasks)
	}
	each, err := run.withGateEach().once(ctx, l)
	return []row{
		{name: "the suite alone", value: gate.Seconds(), floor: s.minSeconds, unit: seconds, note: fmt.Sprintf("%.1f cores busy", cores)},
		{
			name:  fmt.Sprintf("%d tasks on %d slots, times sooner than with `--gate-each`", s.tasks, s.slots),
			value: each.took.Seconds() / batched.took.Seconds(), floor: s.minGain, unit: factor,
			note: fmt.Sprintf("%.0f s against %.0f s", batched.took.Seconds(), each.took.Seconds()),
		},
	}, err
}

// linkGo puts the user's Go on the lab's PATH. It returns the variables that
// point Go to its caches, and forbid downloads.
func (l *lab) linkGo(ctx context.Context) (env []string, err error) {
	out, err := exec.CommandContext(ctx, "go", "env", "GOROOT", "GOCACHE", "GOMODCACHE").Output()
	if err != nil {
		return nil, fmt.Errorf("ask go for its folders: %w", err)
	}
	folders := strings.Split(string(out), "\n")
	env = []string{"GOCACHE=" + folders[1], "GOMODCACHE=" + folders[2], "GOPROXY=off", "GOTOOLCHAIN=local"}
	return env, os.Symlink(filepath.Join(folders[0], "bin", "go"), l.bin("go"))
}

// timeSuite gives the gate's time once its caches are full, and how many cores it keeps busy.
func timeSuite(ctx context.Context, l *lab, run parallelRun) (took time.Duration, cores float64, err error) {
	for range 2 {
		suite := l.prepare(ctx, run.origin, command{args: []string{"sh", "-c", run.gate}, env: run.env})
		start := time.Now()
		if out, err := suite.CombinedOutput(); err != nil {
			return 0, 0, fmt.Errorf("run %q: %w\n%s", run.gate, err, out)
		}
		took = time.Since(start)
		cores = float64(suite.ProcessState.UserTime()+suite.ProcessState.SystemTime()) / float64(took)
	}
	return took, cores, nil
}

// draw makes tasks whose agent takes about as long as the gate. Each adds a
// function to the next package that has tests.
func (s realRepo) draw(ctx context.Context, l *lab, run parallelRun, gate time.Duration) ([]timedTask, error) {
	const format = `{{if and .GoFiles .TestGoFiles}}{{.Name}} .{{slice .Dir (len .Module.Dir)}}{{end}}`
	list, _, err := l.run(ctx, run.origin, command{args: []string{"go", "list", "-f", format, "./..."}, env: run.env})
	if err != nil {
		return nil, err
	} else if list == "" {
		return nil, fmt.Errorf("%s has no Go package with tests", s.dir)
	}
	packages := strings.Split(list, "\n")
	times := rand.New(rand.NewPCG(drawSeed, timeStream))
	tasks := make([]timedTask, s.tasks)
	for i := range tasks {
		name, folder, _ := strings.Cut(packages[i%len(packages)], " ")
		takes := time.Duration(float64(gate) * (0.8 + 0.4*times.Float64())).Round(time.Millisecond)
		tasks[i] = timedTask{item: numberedTask(i), takes: takes, work: fmt.Sprintf(addFunction, folder, name, i)}
	}
	return tasks, nil
}
