package backlog

import (
	"encoding/json"
	"testing"
	"time"
)

// FuzzParseLog checks that no damaged text in a log hides the entry on the next line.
func FuzzParseLog(f *testing.F) {
	f.Add("{\"event\":\"note\"}\r\n{\"event\":\"cut sh")
	want := LogEntry{Time: time.Unix(1e9, 0).UTC(), Event: "note", ItemID: "a", Detail: "two\nlines"}
	line, err := json.Marshal(want)
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, text string) {
		entries := ParseLog(text + "\n" + string(line))
		if len(entries) != len(ParseLog(text))+1 || entries[len(entries)-1] != want {
			t.Fatalf("got %v", entries)
		}
	})
}
