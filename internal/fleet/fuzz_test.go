package fleet

import (
	"bytes"
	"encoding/json"
	"testing"
)

// A result that can be read from the remote is written again with nothing lost, both plain and sealed.
func FuzzResult(f *testing.F) {
	f.Add(`{"Seq":2,"Job":1,"Answer":{"Worked":{"ID":"a"}},"Events":[{"N":1,"Event":{"event":"notice","text":"hi"}}],"Files":["brief.md"]}`)
	f.Add(`{"Answer":{"Stirred":{}}}`)
	plain, sealed := &Spec{FormatVersion: unsealedVersion}, &Spec{FormatVersion: formatVersion, remoteKey: &key{1}}
	f.Fuzz(func(t *testing.T, text string) {
		first, err := unpack[result](plain, "Subject\n\n"+text)
		if err != nil {
			return
		}
		want, err := json.Marshal(first)
		if err != nil { // JSON can read times that it cannot write.
			return
		}
		for _, spec := range []*Spec{plain, sealed} {
			packed, err := spec.pack(first)
			must(t, err)
			data, err := json.Marshal(packed)
			must(t, err)
			second, err := unpack[result](spec, "Subject\n\n"+string(data))
			must(t, err)
			if got, _ := json.Marshal(second); !bytes.Equal(got, want) {
				t.Errorf("format %d gives\n%s, want\n%s", spec.FormatVersion, got, want)
			}
		}
	})
}
