package taskfile

import (
	"slices"
	"testing"
)

func TestFrontMatterValues(t *testing.T) {
	for raw, want := range map[string][]string{
		"Done":                          {"Done"},
		" @kim # lead":                  {"@kim"},
		" Fix: the header":              {"Fix: the header"},
		" [WIP] Fix it":                 {"[WIP] Fix it"},
		" 'Tis done":                    {"'Tis done"},
		" NULL":                         {"NULL"},
		" ~":                            nil,
		" [@ann, 'b', null]":            {"@ann", "b"},
		"\n  - issue #12\n  -\n  - 'b'": {"issue #12", "b"},
		"\n- @a # why\n- b\n  c":        {"@a", "b c"},
	} {
		f := &file{text: "labels:" + raw + "\nstatus: Open\n"}
		r := looseRecord(f, span{0, len(f.text)})
		if got := r.list("labels"); !slices.Equal(got, want) || r.text("status") != "Open" {
			t.Errorf("%q: got %q, and the status %q", raw, got, r.text("status"))
		}
	}
}

func TestYAMLEditKeepsComments(t *testing.T) {
	const text = "tasks:\n- title: >- # folded\n    a\n  description: # none yet\n    # - draft\n# end\n"
	d, err := parse(&file{text: text}, hint{})
	check(t, err)
	r := d.items[0].record
	edited := r.file.spliced([]splice{r.place("description").set("b"), r.place("completed").set("true")})
	same(t, edited.text, "tasks:\n- title: >- # folded\n    a\n  description: b # none yet\n    # - draft\n  completed: true\n# end\n")
}
