package agent

import (
	"errors"
	"testing"
	"time"
)

// A program's own error code outranks any words, and a permanent error always says what to do.
func FuzzSort(f *testing.F) {
	f.Add("unexpected status 401: try again in 2h", 0)
	f.Add("credit balance is too low", 429)
	f.Fuzz(func(t *testing.T, words string, status int) {
		now := time.Unix(1_800_000_000, 0)
		if sorted, ok := errors.AsType[*Error](Failure{Cause: Outage, Words: words, Status: status}.Sort(now)); !ok || sorted.Class != Transient {
			t.Errorf("an outage became %+v", sorted)
		}
		sorted, ok := errors.AsType[*Error](Failure{Words: words, Status: status}.Sort(now))
		if ok && (sorted.Message == "" || (sorted.Class == Permanent) != (sorted.Fix != "")) {
			t.Errorf("got %+v", sorted)
		}
	})
}
