package api

import "testing"

func TestOnlyReadsInARowRunTogether(t *testing.T) {
	for names, want := range map[string]int{"r": 1, "rrr": 3, "rrwr": 2, "wrr": 1, "ww": 1} {
		var calls []toolCall
		for _, name := range names {
			calls = append(calls, toolCall{name: string(name)})
		}
		if got := batchSize(calls, func(call toolCall) bool { return call.name == "r" }); got != want {
			t.Errorf("%s starts with a batch of %d, want %d", names, got, want)
		}
	}
}
