package jsonedit

import (
	"encoding/json"
	"reflect"
	"testing"
	"unicode/utf8"
)

func TestEditsKeepTheLayout(t *testing.T) {
	const spread = "{\r\n\t\"a\" : [],\r\n\t\"b\" : 1\r\n}\r\n"
	for _, tc := range []struct{ name, got, want string }{
		{"first key", Root("{}\n").InsertKey(0, "a", `{"b":1}`), "{\n  \"a\": {\n    \"b\": 1\n  }\n}\n"},
		{"one line", Open(`{"a":{}}`, "a").InsertKey(0, "<b>", "[1,2]"), `{"a":{"<b>":[1,2]}}`},
		{"between keys", Root(spread).InsertKey(1, "c", "2"), "{\r\n\t\"a\" : [],\r\n\t\"c\" : 2,\r\n\t\"b\" : 1\r\n}\r\n"},
		{"empty list", Open(spread, "a").Append("[2]"), "{\r\n\t\"a\" : [\r\n\t\t[\r\n\t\t\t2\r\n\t\t]\r\n\t],\r\n\t\"b\" : 1\r\n}\r\n"},
		{"new value", Root(spread).Set(1, "[2]"), "{\r\n\t\"a\" : [],\r\n\t\"b\" : [\r\n\t\t2\r\n\t]\r\n}\r\n"},
		{"front of a list", Open(`{"a":[1, 2]}`, "a").Insert(0, "0"), `{"a":[0, 1, 2]}`},
		{"without the first", Root(spread).Remove(0), "{\r\n\t\"b\" : 1\r\n}\r\n"},
		{"without the last", Root(spread).Remove(1), "{\r\n\t\"a\" : []\r\n}\r\n"},
		{"without the only", Open(`{"a":[ 1 ]}`, "a").Remove(0), `{"a":[]}`},
	} {
		if tc.got != tc.want {
			t.Errorf("%s: got %q, want %q", tc.name, tc.got, tc.want)
		}
	}
}

// FuzzEdits checks that each edit of an object changes the one member that it names.
func FuzzEdits(f *testing.F) {
	f.Add("{\r\n\t\"a\" : [],\r\n\t\"b\" : {\"c\": \"}\"}\r\n}\r\n", uint8(1))
	f.Add(" {} ", uint8(0))
	f.Fuzz(func(t *testing.T, text string, at uint8) {
		var want map[string]any
		if json.Unmarshal([]byte(text), &want) != nil || want == nil || !utf8.ValidString(text) {
			return
		}
		const key = "new"
		root := Root(text)
		if _, taken := want[key]; taken || len(root.Keys) != len(want) { // the edits assume distinct keys
			return
		}
		check := func(edit, edited string) {
			var got map[string]any
			if err := json.Unmarshal([]byte(edited), &got); err != nil || !reflect.DeepEqual(got, want) {
				t.Fatalf("%s gives %q (%v), want %v", edit, edited, err, want)
			}
		}
		i := int(at) % (len(root.Keys) + 1)
		want[key] = []any{true}
		root = root.Reopen(root.InsertKey(i, key, "[true]"))
		check("InsertKey", root.Text())
		want[key] = "x"
		check("Set", root.Set(i, `"x"`))
		delete(want, key)
		check("Remove", root.Remove(i))
	})
}
