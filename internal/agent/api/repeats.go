package api

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
)

// The model is warned after warnAtRepeats replies with the same call, and the loop gives up after maxRepeats.
const (
	warnAtRepeats = 3
	maxRepeats    = 6
)

// repeats detects a model that keeps making the same call.
// A new call that may change something resets the counts, so tests that run between edits are not repeats.
type repeats struct {
	seen  map[callKey]bool
	times map[callKey]int // since the last progress
}

type callKey [sha256.Size]byte

func keyOf(call toolCall) callKey {
	// Decoding and encoding again makes the key independent of spaces and the order of fields.
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(call.input, &fields)
	input, _ := json.Marshal(fields)
	return sha256.Sum256(append(input, call.name...))
}

// count records the calls of one reply. It returns an error once the loop should give up.
func (r *repeats) count(calls []toolCall, readOnly func(toolCall) bool) (stuck error) {
	if r.seen == nil {
		r.seen = map[callKey]bool{}
		r.times = map[callKey]int{}
	}
	inReply := map[callKey]bool{}
	for _, call := range calls {
		key := keyOf(call)
		if !r.seen[key] && !readOnly(call) {
			clear(r.times)
			stuck = nil
		}
		if !inReply[key] {
			r.times[key]++
		}
		r.seen[key] = true
		inReply[key] = true
		if r.times[key] >= maxRepeats {
			stuck = fmt.Errorf("the model repeated the same tool call %d times with no progress", maxRepeats)
		}
	}
	return stuck
}

// warning returns the text to append to a repeated call's result, or "".
func (r *repeats) warning(call toolCall) string {
	times := r.times[keyOf(call)]
	if times < warnAtRepeats {
		return ""
	}
	return fmt.Sprintf("\n\n[You have repeated this same call %d times with no new change in between. "+
		"Try something else, or end and report what is in the way. At %d times you will be stopped.]", times, maxRepeats)
}
