package transcript

import (
	"strings"
	"testing"
)

// No earlier output keeps a later message from being read.
func FuzzRead(f *testing.F) {
	f.Add(`{"type":"assistant","message":{"content":[{"type":"tool_use","id":"1","name":"Bash","input":{"command":"ls"}}]}}`)
	f.Add(`{"type":"message","role":"assistant","content":"a"}` + "\nplain\n" + `{"properties":{"info":{"role":"user","id":"1"}}}`)
	f.Fuzz(func(t *testing.T, earlier string) {
		for _, format := range []Format{Events, Text} {
			var last Entry
			err := Read(strings.NewReader(earlier+"\n"+`{"type":"text","text":"the end"}`), format, func(e Entry) { last = e })
			if want := (Entry{Kind: Message, Text: "the end"}); err != nil || last != want {
				t.Errorf("got %+v, %v", last, err)
			}
		}
	})
}
