package rex

import (
	"strings"
	"testing"

	"hench/internal/backlog"
	"hench/internal/core"
)

func TestReadsText(t *testing.T) {
	for value, want := range map[string]string{
		` "a\n\"b\" \\n \u00e9"`:         "a\n\"b\" \\n é",
		` "a # b"  # note`:               "a # b",
		` "a" #note`:                     "a",
		` 'it''s # here' # note`:         "it's # here",
		` it's plain  # note`:            "it's plain",
		` Fix: the [big] bug #12`:        "Fix: the [big] bug #12",
		` [WIP] *all* of it`:             "[WIP] *all* of it",
		` "Save" does nothing`:           `"Save" does nothing`,
		` "C:\dir"`:                      `C:\dir`,
		"\t1.50 ":                        "1.50",
		" ~":                             "",
		"":                               "",
		" |\n  a\n\n  # b\n  ---\n# end": "a\n\n# b\n---",
		" >- # note\n  a\n  b\n":         "a b",
		" a\n  b":                        "a b",
		"\n  \"a\n  b\"":                 "a b",
	} {
		for _, eol := range []string{"\n", "\r\n"} {
			text := itemText("a", "task", "pending", "description:"+value)
			x := newFixture(t, files{"prd_tree/a.md": strings.ReplaceAll(text, "\n", eol)})
			equal(t, x.task("a").Description, want)
		}
	}
}

func TestReadsLists(t *testing.T) {
	for value, want := range map[string][]string{
		" []":                                nil,
		" null":                              nil,
		" one, two":                          {"one, two"},
		` ["a", 2] # note`:                   {"a", "2"},
		" [a, 'b c']":                        {"a", "b c"},
		" [\n  a,\n  b,\n]":                  {"a", "b"},
		"\n- a\n- \"b\"":                     {"a", "b"},
		" # note\n  - a # x\n\n  # y\n  - b": {"a", "b"},
		"\n  - Returns 200: ok\n  -":         {"Returns 200: ok"},
		"\n  - a\n    b\n  - |\n    - c":     {"a b", "- c"},
	} {
		x := newFixture(t, files{"prd_tree/a.md": itemText("a", "task", "pending", "tags:"+value)})
		equal(t, x.task("a").Tags, want)
	}
}

const handWrittenItem = byteOrderMark + "\r\n--- \r\n# mine\r\ntitle:  Fix it\r\n\"id\": 7\r\nlevel: Task\r\n" +
	"status:   Pending  # for now\r\npriority: 'HIGH'\r\nblockedBy: 6\r\nodd: {unclosed\r\n" +
	"run:\r\n  tier: heavy\r\n  maxTurns: 4\r\nrequirements:\r\n  - {\"title\":\"R\",\"category\":\"security\"}\r\n---\r\n" +
	"\r\nBefore.\r\n\r\n## Children\r\n\r\n| Title | Status |\r\n|--|--|\r\n| [X](./x.md) | pending |\r\n\r\nAfter."

func TestReadsHandWrittenItem(t *testing.T) {
	equal(t, *newFixture(t, files{"prd_tree/a.md": handWrittenItem}).task("7"), backlog.Task{
		ID: "7", Level: backlog.LevelTask, Title: "Fix it", Status: backlog.Pending, Priority: backlog.High,
		BlockedBy: []core.ItemID{"6"}, Body: "Before.\n\nAfter.", Run: []byte(`{"maxTurns":4,"tier":"heavy"}`),
		Requirements: []backlog.Requirement{{Title: "R", Category: "security"}},
		Place:        backlog.Place{File: ".rex/prd_tree/a.md", Line: 5},
	})
}

// FuzzFrontMatter checks that any file is read or refused, and that an item that is read can be edited.
func FuzzFrontMatter(f *testing.F) {
	f.Add(handWrittenItem)
	f.Add(sampleTree()[featurePath])
	f.Add(sectionsText)
	f.Add(carrierText)
	f.Add(itemText("a", "task", "pending", "tags: [a, 'b']", "description: |", "  a", "acceptanceCriteria:", "- x # y"))
	f.Fuzz(func(t *testing.T, text string) {
		before := &file{text: text}
		parseMarkdown(before)
		if before.own == nil || before.own.fault != nil {
			return
		}
		want := before.own.fields
		want.Status, want.Tags, want.Description = backlog.Failing, []string{"x: y"}, ""
		for _, change := range []field{textField(keyStatus, want.Status), listField(keyTags, want.Tags), {key: keyDescription}} {
			var err error
			text, err = before.own.record.set(text, change)
			equal(t, err, nil)
		}
		after := &file{text: text}
		parseMarkdown(after)
		if after.own == nil || after.own.fault != nil {
			t.Fatalf("the edit broke the item: %q", text)
		}
		want.Place = after.own.fields.Place
		equal(t, after.own.fields, want)
	})
}
