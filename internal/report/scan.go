package report

import (
	"bufio"
	"encoding/json"
	"math"
	"os"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"hench/internal/core"
	"hench/internal/journal"
	"hench/internal/proc"
)

// scan hands take a journal's events in order, passing over lines that are not events.
// Decoding is most of the cost, so it is done only for the lines that want asks for, and on every core.
func scan(path string, want func(kind journal.Kind, line string) bool, take func(*journal.Event)) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()

	type entry struct {
		line  []byte
		event journal.Event
		valid bool
	}
	const batchSize = 2048
	var batch []entry
	flush := func() {
		eachAtOnce(batch, func(e *entry) { e.valid = json.Unmarshal(e.line, &e.event) == nil })
		for i := range batch {
			if batch[i].valid {
				take(&batch[i].event)
			}
		}
		batch = batch[:0]
	}
	lines := bufio.NewScanner(file)
	lines.Buffer(make([]byte, 256<<10), math.MaxInt32)
	for lines.Scan() {
		if line := lines.Text(); want(journal.Kind(gjson.Get(line, "event").Str), line) {
			batch = append(batch, entry{line: []byte(line)})
			if len(batch) == batchSize {
				flush()
			}
		}
	}
	flush()
	return lines.Err()
}

// scanAttempts is scan for the events of some kinds about some attempts.
func scanAttempts(path string, attempts map[string]*attempt, kinds []journal.Kind, take func(*attempt, *journal.Event)) error {
	if len(attempts) == 0 {
		return nil
	}
	return scan(path, func(kind journal.Kind, line string) bool {
		return slices.Contains(kinds, kind) && attempts[gjson.Get(line, "attempt").Str] != nil
	}, func(e *journal.Event) {
		if a := attempts[e.Attempt]; a != nil {
			take(a, e)
		}
	})
}

// settle closes what a run's journal leaves open, because the run is going or has crashed.
func (rd Reader) settle(r *Run, lastInFile bool) error {
	err := scanAttempts(r.file.path, r.open, []journal.Kind{journal.Spending, journal.Activity}, func(a *attempt, e *journal.Event) {
		if call := r.going[spanKey{journal.AgentStart, a.id}]; call != nil && e.Usage != nil && !e.Time.Before(call.began) {
			call.usage = e.Usage.Plus(unknownUsage())
		}
		r.Ended = later(r.Ended, e.Time)
	})
	switch {
	case r.State == Ended:
	case lastInFile && proc.Alive(r.pid):
		r.Ended = later(r.Ended, rd.Now.UTC())
	default:
		r.State = Crashed
	}
	for _, s := range r.going {
		s.ended = r.Ended
		if s.attempt != nil {
			s.attempt.usage = s.attempt.usage.Plus(s.usage)
		}
	}
	for _, a := range r.attempts {
		if r.open[a.id] == nil {
			continue
		}
		if r.State != Running {
			a.outcome = core.Interrupted
			// Recovery tells the record, not the journal, of a commit that was made just before the crash.
			if record, err := rd.records().Load(a.id); err == nil && a.commit == nil && len(record.Commits) > 0 {
				r.land(a, r.Ended, record.Commits[0], record.Proof)
			}
		}
		r.close(a, r.Ended)
	}
	return err
}

func later(a, b time.Time) time.Time { return slices.MaxFunc([]time.Time{a, b}, time.Time.Compare) }
