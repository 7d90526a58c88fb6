package gate

import "testing"

func TestSignature(t *testing.T) {
	for digest, want := range map[string]string{
		"":              "",
		"\n---\n 12 \n": "",
		"--- FAIL: TestB (0.01s)\n--- FAIL: TestA2 (3.00s)": "FAIL TestA2\nFAIL TestB",
		"cannot read '/tmp/slots/1/db.conf', line 4":        "cannot read db conf line",
		`cannot read C:\slots\agent1\db.conf`:               "cannot read db conf",
		"cannot read src/db.conf":                           "cannot read src db conf",
	} {
		if got := Signature(digest); got != want {
			t.Errorf("Signature(%q) = %q, want %q", digest, got, want)
		}
	}
}
