package engine

import (
	"testing"

	"hench/internal/core"
)

func TestFailureIDTellsSharedFaultsFromHardTasks(t *testing.T) {
	for _, tc := range []struct {
		name          string
		outcome       core.Outcome
		first, second string
		same          bool
	}{
		{"times", core.GateFailed, "--- FAIL: TestDB (0.02s)", "--- FAIL: TestDB (1.30s)", true},
		{"tests", core.GateFailed, "--- FAIL: TestCase1 (0.02s)", "--- FAIL: TestCase2 (0.02s)", false},
		{"slots", core.GateFailed, "Error: cannot open /var/shop-x1/agent1/db.sock", "Error: cannot open /var/shop-x1/gate2/db.sock", true},
		{"titles", core.GaveUp, "Paint the shed needs a database", "Mend the fence needs a database", true},
		{"ids", core.GaveUp, "a needs a database", "fence-7 needs a database", true},
		{"reasons", core.GaveUp, "the paint is dry", "the posts are rotten", false},
		{"requests", core.AgentError, "request req_81x failed", "request req_95y failed", true},
	} {
		first := failureID(Attempt{Item: core.Item{ID: "a", Title: "Paint the shed"}, Outcome: tc.outcome, Detail: tc.first})
		second := failureID(Attempt{Item: core.Item{ID: "fence-7", Title: "Mend the fence"}, Outcome: tc.outcome, Detail: tc.second})
		if first == "" || (first == second) != tc.same {
			t.Errorf("%s: got %q and %q", tc.name, first, second)
		}
	}
	if failureID(Attempt{Outcome: core.GaveUp}) == failureID(Attempt{Outcome: core.TimedOut}) {
		t.Error("two outcomes have one id")
	}
	if id := failureID(Attempt{Outcome: core.Landed}); id != "" {
		t.Errorf("a landing has the id %q", id)
	}
}
