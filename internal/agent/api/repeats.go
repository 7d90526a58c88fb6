package api

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
)

// The number of replies with one and the same call at which the model is told, and at which the loop gives up.
const (
	warnAtRepeats = 3
	maxRepeats    = 6
)

// repeats notices a model that goes in circles. A call that may change something and
// was never made before is progress, so tests that run between edits are not repeats.
type repeats struct {
	seen  map[callKey]bool
	times map[callKey]int // since the last progress
}

type callKey [sha256.Size]byte

func keyOf(call toolCall) callKey {
	// The round trip evens out spaces and the order of fields.
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(call.input, &fields)
	input, _ := json.Marshal(fields)
	return sha256.Sum256(append(input, call.name...))
}

// count takes in the calls of one reply. Its error says that it is time to give up.
func (r *repeats) count(calls []toolCall, readOnly func(toolCall) bool) (stuck error) {
	if r.seen == nil {
		r.seen, r.times = map[callKey]bool{}, map[callKey]int{}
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
		r.seen[key], inReply[key] = true, true
		if r.times[key] >= maxRepeats {
			stuck = fmt.Errorf("the model repeated the same tool call %d times with no progress", maxRepeats)
		}
	}
	return stuck
}

// warning returns what to add to a call's result.
func (r *repeats) warning(call toolCall) string {
	times := r.times[keyOf(call)]
	if times < warnAtRepeats {
		return ""
	}
	return fmt.Sprintf("\n\n[You have repeated this same call %d times with no new change in between. "+
		"Try something else, or end and report what is in the way. At %d times you will be stopped.]", times, maxRepeats)
}
