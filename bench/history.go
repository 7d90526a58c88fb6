package main

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"hench/internal/core"
	"hench/internal/journal"
)

const (
	toolCallsPerAttempt = 20 // except in the last attempt, which is long
	tasksPerNight       = 2  // except in the last night
)

func attemptID(n int) string { return item{name: fmt.Sprint("attempt ", n)}.id() }

// writeHistory writes what the runs that made the landed commits have left behind.
func (p *project) writeHistory(landed []string) error {
	lastNight := len(p.done) - usualNight*p.scale
	for first := 0; first < lastNight; first += tasksPerNight {
		if err := p.writeRun(first, min(first+tasksPerNight, lastNight), landed); err != nil {
			return err
		}
	}
	var log strings.Builder
	for n := range 4 * len(p.done) {
		fmt.Fprintf(&log, `{"timestamp":%q,"event":"status_changed","itemId":%q,"detail":%q}`+"\n", p.dateOf(n/4).UTC().Format(time.RFC3339), p.done[n/4].id(), p.prose.words(6))
	}
	errs := []error{p.writeRun(lastNight, len(p.done), landed), writeFile(filepath.Join(p.dir, ".rex/execution-log.jsonl"), log.String())}
	for _, task := range p.open[len(p.open)-usualQuestions*p.scale:] {
		sum := sha256.Sum256([]byte(task.id()))
		errs = append(errs, writeFile(filepath.Join(p.stateDir(), fmt.Sprintf("tasks/%x.json", sum[:16])), fmt.Sprintf(
			`{"version":1,"task":%q,"failures":1,"attempts":[{"outcome":%q,"detail":%q}],"questions":[{"text":"Which limit holds?"}]}`, task.id(), core.GateFailed, p.prose.words(300))))
	}
	return errors.Join(errs...)
}

func (p *project) stateDir() string { return filepath.Join(p.dir, ".git", "hench") }

// writeRun writes the journal and the records of a run that lands the tasks from first up to end.
func (p *project) writeRun(first, end int, landed []string) error {
	run, now := item{name: fmt.Sprint("run ", first)}.id(), p.dateOf(end-1)
	path := filepath.Join(p.stateDir(), "journals", run+".jsonl")
	j, err := journal.Open(path, func() time.Time {
		now = now.Add(time.Second)
		return now
	})
	if err != nil {
		return err
	}
	j.Add(journal.Event{Kind: journal.RunStart, Start: &journal.Start{FormatVersion: journal.FormatVersion, RunID: run, Agent: "claude", Branch: "main"}})
	for n := 2 * first; n < 2*end && err == nil; n++ {
		toolCalls := toolCallsPerAttempt
		if n == 2*len(p.done)-1 {
			toolCalls = usualToolCalls * p.scale
		}
		record := playAttempt(j.Add, n, p.done[n/2], toolCalls, landed[n/2])
		record.RunID = run
		record.StartedAt = now
		record.Finish(record.Outcome, now)
		err = saveRecord(journal.RecordsIn(p.stateDir()), record)
	}
	j.Add(journal.Event{Kind: journal.RunEnd, Ending: core.NothingReady})
	return errors.Join(err, j.Close(), os.Chtimes(path, now, now))
}

// playAttempt logs what the engine does in attempt n, which fails its gate if n is even and lands otherwise.
func playAttempt(add func(journal.Event), n int, task item, toolCalls int, commit string) *journal.Record {
	item := core.Item{ID: core.ItemID(task.id()), Title: task.title()}
	usage := core.Usage{Tokens: core.Tokens{Input: 900, Output: 4000, CacheRead: 200_000}, CostUSD: 0.4}
	gate := journal.GateRun{Command: "go test ./...", Passed: n%2 == 1, DurationMs: 1000}
	record := &journal.Record{ID: attemptID(n), Vendor: "claude", TaskID: item.ID, TaskTitle: item.Title, Attempt: n%2 + 1, Outcome: core.Landed}
	record.AddCall(journal.Call{Agent: record.Vendor, Usage: usage})
	log := func(e journal.Event) {
		e.Attempt = record.ID
		add(e)
	}
	if !gate.Passed {
		record.Outcome = core.GateFailed
		gate.Digest = strings.Repeat("--- FAIL: TestSomething (0.00s)\n", 10)
		add(journal.Event{Kind: journal.ItemStart, Item: item})
	}
	log(journal.Event{Kind: journal.AttemptStart, Item: item, Number: record.Attempt})
	log(journal.Event{Kind: journal.AgentStart, Text: record.Vendor})
	for range toolCalls {
		call := journal.ToolCall{Tool: "Edit", Input: couponFile}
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
	return record
}

func saveRecord(records journal.Records, record *journal.Record) error {
	transcript, err := records.Create(record, "Your task: "+record.TaskTitle)
	if err != nil {
		return err
	}
	// The brief's time orders the records.
	return errors.Join(transcript.Close(), os.Chtimes(records.Path(record.ID, journal.BriefFile), record.StartedAt, record.StartedAt))
}
