package ui

import "testing"

func TestFromFailure(t *testing.T) {
	for _, c := range []struct{ name, dropped, kept string }{
		{"pytest", "=== test session starts ===\ntests/test_a.py .F\n", "FAILED tests/test_a.py::test_b - assert 3 == 0\n=== 1 failed ==="},
		{"go test", "ok  \tshop/cart\n", "--- FAIL: TestTax (0.00s)\n    tax_test.go:9: got 3"},
		{"node", "TAP version 13\nok 1 - adds\n", "not ok 2 - subtracts"},
		{"unittest's count names no test", "", "Traceback\nFAILED (errors=1)"},
		{"causes that come first", "", "[First failures]\npanic: boom\n\n[Failed]\n--- FAIL: TestTax"},
		{"no test", "", "main.c:3: error: expected ;"},
	} {
		if got := FromFailure(c.dropped + c.kept); got != c.kept {
			t.Errorf("%s: got %q, want %q", c.name, got, c.kept)
		}
	}
}
