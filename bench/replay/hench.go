package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// review is the result that the stand-in prints as a reviewer.
type review string

const (
	accept review = `{"success":true,"summary":"Accepted.","findings":[]}`
	refuse review = `{"success":true,"summary":"Refused.","findings":[{"title":"A fix is taken away","location":"the diff",` +
		`"scenario":"What the removed test checked is wrong again.","severity":"high","verdict":"must-fix"}]}`
)

// standIn is the agent. It takes the file that counts its calls, a review, and the commit whose files are its work.
const standIn = `cat >/dev/null
if [ -n "$HENCH_REVIEW" ]; then
	echo reviewer >>%[1]s
	echo %[2]s
else
	echo author >>%[1]s
	git read-tree --reset -u %[3]s && echo 'Made the change.'
fi
`

// wholeRunsPerTask is an upper bound on the runs of the tests that one task
// needs, with its repairs.
const wholeRunsPerTask = 12

// task is the work of turning one commit's files into another's.
type task struct {
	start, end string
	title      string
	review     review
}

// henchRun is what hench did with a task.
type henchRun struct {
	Trailer string `json:"trailer"` // the value of Hench-Evidence
	Landed  bool   `json:"landed"`
	// Differs lists the files in which the landed commit is not the agent's work.
	Differs    []string `json:"differs,omitempty"`
	Calls      int      `json:"calls"`
	Reviews    int      `json:"reviews"` // among the calls
	EvidenceMs int64    `json:"evidenceMs"`
	GateMs     int64    `json:"gateMs"`
}

func (r henchRun) label() label {
	word, _, _ := strings.Cut(r.Trailer, " ")
	return label(word)
}

// hench runs the binary under test.
type hench struct {
	lab     *lab
	binary  string
	test    string
	timeout time.Duration
}

func newHench(ctx context.Context, lab *lab, opts options) (*hench, error) {
	binary := opts.hench
	if binary == "" {
		binary = filepath.Join(lab.root, "hench")
		if _, err := (shell{}).output(ctx, "go", "build", "-o", binary, "hench/cmd/hench"); err != nil {
			return nil, fmt.Errorf("build hench: %w", err)
		}
	}
	binary, err := filepath.Abs(binary)
	return &hench{lab: lab, binary: binary, test: opts.test, timeout: opts.timeout}, err
}

// run has hench work on the task in a new clone, and returns what it did and what it printed.
func (h *hench) run(ctx context.Context, t task) (*henchRun, string, error) {
	dir := filepath.Join(h.lab.root, t.start[:8]+"-"+t.end[:8])
	defer h.lab.remove(dir)
	clone, err := h.prepare(ctx, dir, t)
	if err != nil {
		return nil, "", fmt.Errorf("make the backlog: %w", err)
	}
	agent, calls := filepath.Join(dir, "agent.sh"), filepath.Join(dir, "calls")
	if err := writeFile(agent, fmt.Sprintf(standIn, quote(calls), quote(string(t.review)), t.end)); err != nil {
		return nil, "", err
	}
	if err := writeFile(calls, ""); err != nil {
		return nil, "", err
	}
	_, log, err := clone.try(ctx, wholeRunsPerTask*h.timeout, h.binary, "run", "--yes", "--auto", "--prevent-sleep=off",
		"--agent", "exec:sh "+quote(agent), "--gate", h.test, "--gate-timeout", h.timeout.String())
	if err != nil {
		return nil, "", err
	}

	var run henchRun
	callers, err := os.ReadFile(calls)
	if err != nil {
		return nil, "", err
	}
	run.Calls = strings.Count(string(callers), "\n")
	run.Reviews = strings.Count(string(callers), "reviewer")
	if err := run.readCommit(ctx, clone, t); err != nil {
		return nil, "", fmt.Errorf("read the commit: %w", err)
	}
	record, err := h.lastRecord(ctx, clone)
	if err == nil {
		err = run.readTimes(record)
	}
	if err != nil {
		return nil, "", fmt.Errorf("read the record: %w", err)
	}
	return &run, log + record, nil
}

// prepare makes a clone at the task's start, with the task in its backlog and a HOME of its own.
func (h *hench) prepare(ctx context.Context, dir string, t task) (shell, error) {
	home := filepath.Join(dir, "home")
	if err := writeFile(filepath.Join(home, ".gitconfig"), gitConfig); err != nil {
		return shell{}, err
	}
	clone, err := h.lab.clone(ctx, filepath.Join(dir, "repo"))
	if err != nil {
		return shell{}, err
	}
	clone.env = append(slices.Clone(clone.env), "HOME="+home)
	// The backlog is made before the checkout, so that hench does not take one
	// of the repo's task files for it.
	for _, command := range [][]string{
		{h.binary, "init"},
		{h.binary, "task", "add", "--", cmp.Or(t.title, "Make the change")},
		{h.binary, "config", "worktree.setup", h.lab.setUp()},
		{"git", "checkout", "--quiet", "--force", "-B", "replay", t.start},
	} {
		if _, err := clone.output(ctx, command[0], command[1:]...); err != nil {
			return shell{}, err
		}
	}
	return clone, nil
}

// lastRecord returns the JSON of the latest attempt's record, which is empty if the run made no attempt.
func (h *hench) lastRecord(ctx context.Context, clone shell) (string, error) {
	listed, err := clone.output(ctx, h.binary, "status", "--last", "1", "--json")
	if err != nil {
		return "", err
	}
	var records []struct{ ID string }
	if err := json.Unmarshal([]byte(listed), &records); err != nil || len(records) == 0 {
		return "{}", err
	}
	return clone.output(ctx, h.binary, "show", records[0].ID, "--json")
}

func (r *henchRun) readTimes(record string) error {
	var times struct {
		Evidence struct{ DurationMs int64 }
		TestGate struct{ TotalDurationMs int64 }
	}
	err := json.Unmarshal([]byte(record), &times)
	r.EvidenceMs = times.Evidence.DurationMs
	r.GateMs = times.TestGate.TotalDurationMs
	return err
}

func (r *henchRun) readCommit(ctx context.Context, clone shell, t task) error {
	// A commit that only marks the task as stuck lands no work.
	work := []string{"--", ".", ":!.rex", ":!.hench"}
	landed, err := clone.git(ctx, append([]string{"log", "--format=%H %(trailers:key=Hench-Evidence,valueonly,unfold)", t.start + "..HEAD"}, work...)...)
	if err != nil || landed == "" {
		return err
	}
	r.Landed = true
	_, r.Trailer, _ = strings.Cut(strings.TrimSpace(landed), " ")
	differs, err := clone.git(ctx, append([]string{"diff", "--name-only", t.end, "HEAD"}, work...)...)
	r.Differs = strings.FieldsFunc(differs, func(c rune) bool { return c == '\n' })
	return err
}
