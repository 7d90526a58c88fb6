package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"hench/internal/core"
	"hench/internal/journal"
)

// history times the commands that look back, over one run with very many attempts: the worst case for a report.
type history struct {
	attempts int // half of them land
	maxMS    float64
}

// toolCallsPerAttempt is how many lines of activity each attempt leaves in the journal and in its record.
const toolCallsPerAttempt = 20

func (s history) measure(ctx context.Context, l *lab) ([]row, error) {
	dir, err := l.newCheckout(ctx, 20)
	if err != nil {
		return nil, err
	}
	defer l.discard(dir)
	if err := writeFile(filepath.Join(dir, "landed.txt"), "landed\n"); err != nil {
		return nil, err
	}
	if err := l.runAll(ctx, dir, []string{"git", "add", "-A"}, []string{"git", "commit", "-qm", "Land something"}); err != nil {
		return nil, err
	}
	commit, err := l.output(ctx, dir, "git", "rev-parse", "HEAD")
	if err != nil {
		return nil, err
	}
	if err := s.write(filepath.Join(dir, ".git", "hench"), strings.TrimSpace(commit)); err != nil {
		return nil, err
	}

	status, statusErr := l.latency(ctx, dir, s.maxMS, contains(fmt.Sprintf("Task %d", s.attempts/2-1)), "status")
	report, reportErr := l.latency(ctx, dir, s.maxMS, func(out string) error {
		return errors.Join(contains(fmt.Sprintf("%d attempts in", s.attempts))(out), contains("1 file, +1 -0")(out))
	}, "report")
	rows := []row{status, report}
	for i := range rows {
		rows[i].name += fmt.Sprintf(" over %d attempts", s.attempts)
	}
	return rows, errors.Join(statusErr, reportErr)
}

func (s history) write(stateDir, commit string) error {
	const run = "00000000-0000-4000-8000-000000000000"
	now := time.Now().Add(-time.Duration(s.attempts) * time.Minute)
	j, err := journal.Open(filepath.Join(stateDir, "journals", run+".jsonl"), func() time.Time {
		now = now.Add(time.Second)
		return now
	})
	if err != nil {
		return err
	}
	j.Add(journal.Event{Kind: journal.RunStart, Start: &journal.Start{FormatVersion: journal.FormatVersion, RunID: run, Agent: "claude", Branch: "main"}})
	for n := 0; n < s.attempts && err == nil; n++ {
		record := &journal.Record{ID: fmt.Sprintf("%08d%s", n, run[8:]), RunID: run, StartedAt: now, Vendor: "claude"}
		playAttempt(j, record, n, commit)
		record.Finish(record.Outcome, now)
		err = saveRecord(journal.RecordsIn(stateDir), record)
	}
	j.Add(journal.Event{Kind: journal.RunEnd, Ending: core.NothingReady})
	return errors.Join(err, j.Close())
}

// playAttempt logs what the engine does for a task that fails its gate once and then lands.
func playAttempt(j *journal.Journal, record *journal.Record, n int, commit string) {
	item := core.Item{ID: core.ItemID(fmt.Sprintf("task-%d", n/2)), Title: fmt.Sprintf("Task %d", n/2)}
	usage := core.Usage{Tokens: core.Tokens{Input: 900, Output: 4000, CacheRead: 200_000}, CostUSD: 0.4}
	gate := journal.GateRun{Command: "go test ./...", Passed: n%2 == 1, DurationMs: 1000}
	record.TaskID, record.TaskTitle, record.Attempt, record.Outcome = item.ID, item.Title, n%2+1, core.Landed
	record.AddCall(journal.Call{Agent: record.Vendor, Usage: usage})
	log := func(e journal.Event) {
		e.Attempt = record.ID
		j.Add(e)
	}
	if !gate.Passed {
		record.Outcome, gate.Digest = core.GateFailed, strings.Repeat("--- FAIL: TestSomething (0.00s)\n", 10)
		j.Add(journal.Event{Kind: journal.ItemStart, Item: item})
	}
	log(journal.Event{Kind: journal.AttemptStart, Item: item, Number: record.Attempt})
	log(journal.Event{Kind: journal.AgentStart, Text: record.Vendor})
	for range toolCallsPerAttempt {
		call := journal.ToolCall{Tool: "Edit", Input: "internal/billing/coupon.go"}
		record.ToolCalls = append(record.ToolCalls, call)
		log(journal.Event{Kind: journal.Activity, Tool: call.Tool, Text: call.Input})
	}
	log(journal.Event{Kind: journal.AgentEnd, Usage: &usage})
	log(journal.Event{Kind: journal.GateStart, Gate: &journal.GateRun{Command: gate.Command}})
	log(journal.Event{Kind: journal.GateEnd, Gate: &gate})
	if gate.Passed {
		log(journal.Event{Kind: journal.Landed, Item: item, Commit: commit, Proof: core.Tested, Text: item.Title})
	}
	log(journal.Event{Kind: journal.AttemptEnd, Item: item, Number: record.Attempt, Success: &gate.Passed, Outcome: record.Outcome, Text: gate.Digest})
	if gate.Passed {
		log(journal.Event{Kind: journal.ItemEnd, Item: item})
	}
}

func saveRecord(records journal.Records, record *journal.Record) error {
	transcript, err := records.Create(record, "Your task: "+record.TaskTitle)
	if err != nil {
		return err
	}
	// The brief's time orders the records.
	return errors.Join(transcript.Close(), os.Chtimes(records.Path(record.ID, journal.BriefFile), record.StartedAt, record.StartedAt))
}
