package rex

import (
	"testing"

	"hench/internal/backlog"
)

// FuzzDocument checks that edits of an item in prd.json are read back, and change no other field of it.
func FuzzDocument(f *testing.F) {
	f.Add(`{"schema":"rex/v1","items":[{"id":"a","level":"epic","title":"A","status":"pending","description":"d","children":[{"id":"b"}]}]}`)
	f.Add("{\r\n\t\"items\": [\r\n\t\t{\"status\": \"Done\"},\r\n\t\t{\"title\": \"B\", \"tags\": \"t\", \"status\": \"failing\", \"level\": \"task\", \"id\": 2}\r\n\t]\r\n}")
	f.Fuzz(func(t *testing.T, text string) {
		before := &file{text: text}
		parseDocument(before)
		for i, e := range before.entries {
			if e.fault != nil {
				continue
			}
			want := e.fields
			want.Status = backlog.Deferred
			want.Tags = []string{"x: y"}
			want.Description = ""
			after := &file{text: text}
			for _, change := range []field{textField(keyStatus, want.Status), listField(keyTags, want.Tags), {key: keyDescription}} {
				var err error
				after.text, err = e.record.set(after.text, change)
				equal(t, err, nil)
			}
			parseDocument(after)
			if len(after.entries) != len(before.entries) || after.entries[i].fault != nil {
				t.Fatalf("the edit broke the file: %q", after.text)
			}
			want.Place = after.entries[i].fields.Place
			equal(t, after.entries[i].fields, want)
		}
	})
}
