package report

import (
	"bufio"
	"encoding/json"
	"math"
	"os"
	"slices"

	"github.com/tidwall/gjson"

	"hench/internal/journal"
)

// scan hands take a journal's events in order, passing over lines that are not events.
// Decoding is most of the cost, so it is done only for the lines that want asks for, and on every core.
func scan(path string, want func(kind journal.Kind, line []byte) bool, take func(*journal.Event)) error {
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
	var batch []*entry
	flush := func() {
		eachAtOnce(batch, batchSize/8, func(e *entry) { e.valid = json.Unmarshal(e.line, &e.event) == nil })
		for _, e := range batch {
			if e.valid {
				take(&e.event)
			}
		}
		batch = batch[:0]
	}
	lines := bufio.NewScanner(file)
	lines.Buffer(make([]byte, 16<<10), math.MaxInt32)
	for lines.Scan() {
		if line := lines.Bytes(); want(journal.Kind(gjson.GetBytes(line, "event").Str), line) {
			batch = append(batch, &entry{line: slices.Clone(line)})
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
	return scan(path, func(kind journal.Kind, line []byte) bool {
		return slices.Contains(kinds, kind) && attempts[gjson.GetBytes(line, "attempt").Str] != nil
	}, func(e *journal.Event) {
		if a := attempts[e.Attempt]; a != nil {
			take(a, e)
		}
	})
}
