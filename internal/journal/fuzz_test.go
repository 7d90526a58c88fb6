package journal

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"hench/internal/core"
)

// Whatever a journal's file holds, the next run's first event can be read.
func FuzzContinuingAJournal(f *testing.F) {
	f.Add("")
	f.Add(`{"event":"notice"}` + "\n")
	f.Add(`{"event":"notice"}` + "\n" + `{"event":"agent:acti`)
	f.Fuzz(func(t *testing.T, earlier string) {
		path := filepath.Join(t.TempDir(), "journal")
		if err := os.WriteFile(path, []byte(earlier), 0o666); err != nil {
			t.Fatal(err)
		}
		j, err := Open(path, time.Now)
		if err != nil {
			t.Fatal(err)
		}
		j.Add(Event{Kind: RunStart, Start: &Start{RunID: "the next run"}})
		if err := j.Close(); err != nil {
			t.Fatal(err)
		}
		for _, offset := range []int64{0, j.Began()} {
			var reading Reading
			for e := range ReadFrom(path, offset) {
				reading.Apply(e)
			}
			if reading.RunID != "the next run" {
				t.Errorf("from byte %d, the run is %q", offset, reading.RunID)
			}
		}
	})
}

// A record of n-dx's is refused, or has its file's id, a start, and no figure that it does not state.
func FuzzLegacyRecord(f *testing.F) {
	f.Add(`{"id":"other","startedAt":"2026-01-02T03:04:05Z","status":"running","tokenUsage":{"input":0},"toolCalls":[{"tool":"read","input":{}}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		records := Records{Dir: t.TempDir(), LinkDir: t.TempDir()}
		if err := os.WriteFile(filepath.Join(records.LinkDir, "a.json"), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
		r, err := records.Load("a")
		if err != nil {
			return
		}
		usage := r.Usage()
		claimsNoTokens := usage.Tokens == core.Tokens{} && !usage.TokensPartial
		if r.ID != "a" || !r.IsLegacy() || r.StartedAt.IsZero() || !usage.CostPartial || claimsNoTokens {
			t.Errorf("%q gives %+v", text, r)
		}
	})
}
