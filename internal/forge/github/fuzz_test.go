package github

import (
	"encoding/json"
	"slices"
	"testing"
	"time"
)

// Whatever the reply, a body that counts as known is never that of an edit after the label.
func FuzzHistory(f *testing.F) {
	f.Add(`{"body":"new","lastEditedAt":"2027-01-03T00:00:00Z","includesCreatedEdit":true,"userContentEdits":{"nodes":[
		{"editedAt":"2027-01-03T00:00:00Z","diff":"new"},{"editedAt":"2027-01-01T00:00:00Z","diff":"old"}]}}`)
	labelled := time.Date(2027, 1, 2, 0, 0, 0, 0, time.UTC)
	f.Fuzz(func(t *testing.T, reply string) {
		var h history
		if json.Unmarshal([]byte(reply), &h) != nil {
			return
		}
		body, known := h.bodyAt(labelled)
		if !known || h.LastEditedAt.Before(labelled) && body == h.Body {
			return
		}
		versions := h.UserContentEdits.Nodes
		has := func(v version) bool { return v.Diff != nil && *v.Diff == body }
		isOriginal := h.IncludesCreatedEdit && has(versions[len(versions)-1])
		if !isOriginal && !slices.ContainsFunc(versions, func(v version) bool { return has(v) && v.EditedAt.Before(labelled) }) {
			t.Errorf("%s gives the body %q", reply, body)
		}
	})
}
