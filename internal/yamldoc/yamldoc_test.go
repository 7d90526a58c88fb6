package yamldoc

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func at(text string, s Span) string { return text[s.Start:s.End] }

// spellings maps each way to spell a value to its text. Later lines are indented for a key at the margin.
func spellings() map[string]string {
	return map[string]string{
		"café, 日本#語":                      "café, 日本#語",
		"one\n  two\n\n  two":             "one two\ntwo",
		`"a \" # b"`:                      `a " # b`,
		"'it''s\n  here'":                 "it's here",
		"|\n  a\n\n  # b":                 "a\n\n# b\n",
		">- # a b\n  a\n  b":              "a b",
		"|":                               "",
		"~":                               "~",
		"&name !!str 5":                   "5",
		"!!str &name \"5\"":               "5",
		"[]":                              "",
		"[a, [b], {c: ']'}, d: e, ]":      "",
		"[\n  a, # not ]\n  b # nor }\n]": "",
		"{a: , b}":                        "",
	}
}

func TestSpanHoldsTheValueAlone(t *testing.T) {
	for spelling, want := range spellings() {
		for _, eol := range []string{"\n", "\r\n", "\r"} {
			spelling := strings.ReplaceAll(spelling, "\n", eol)
			comment := " # a ] two"
			if strings.ContainsAny(spelling[:1], "|>") {
				comment = eol + "# a b"
			}
			text := "\uFEFFé: 1" + eol + "kéy:  " + spelling + comment + eol + eol + "last: two" + eol

			root, err := Parse(text)
			if v := root.Get("kéy"); err != nil || at(text, v.Span) != spelling || v.Text != want {
				t.Errorf("Parse(%q): %q, spelt %q, %v", text, v.Text, at(text, v.Span), err)
			}
			v, err := Split(text, Span{len("\uFEFF"), len(text)})[1].Value()
			if err != nil || at(text, v.Span) != spelling || v.Text != want {
				t.Errorf("Split(%q): %q, spelt %q, %v", text, v.Text, at(text, v.Span), err)
			}
		}
	}
}

func TestNestedPlaces(t *testing.T) {
	const text = "tasks:\n  - \"a: b\" : &t x\u2028\n    done:   # later\n  - {title: *t, tags: [p: q]}\n# end\n"
	root, err := Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	first, second := root.Get("tasks").Items[0], root.Get("tasks").Items[1]
	title := second.Get("title")
	got := []string{
		text[first.Start:first.Fields[0].AfterColon], at(text, first.Span), at(text, first.Get("done").Span),
		at(text, second.Span), at(text, title.Span), title.Text, at(text, second.Get("tags").Items[0].Span),
	}
	want := []string{`"a: b" :`, "\"a: b\" : &t x\u2028\n    done:", "", "{title: *t, tags: [p: q]}", "*t", "x", "p: q"}
	if !slices.Equal(got, want) {
		t.Errorf("\n got %q\nwant %q", got, want)
	}
}

func TestParseNamesTheLine(t *testing.T) {
	for _, text := range []string{"a: 1\nb: 2\nc: @x\n", "a: 1\nb: 2\na: 3\n"} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), "line 3") {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

func TestSplitKeepsFaultsApart(t *testing.T) {
	const text = "\n---\nodd: {unclosed\n# why\n\"id\": \"\\ud83d\\ude00\"\n  # aside\nstray\nwrapped: 'a\nb'\ntags:\n- @a\n\n- b\n  c\n\n---\nBody"
	matter, found := FindFrontMatter(text)
	if !found || !matter.Closed || matter.Line != 2 || text[matter.Body:] != "Body" {
		t.Fatalf("got %+v", matter)
	}
	var got []string
	describe := func(e Entry) {
		v, err := e.Value()
		got = append(got, fmt.Sprintf("%d|%s|%s|%s|%t", e.Line, e.Key, text[e.Start:e.Next()], v.Text, err == nil))
	}
	for _, e := range Split(text, matter.Span) {
		describe(e)
		for _, item := range e.Items() {
			describe(item)
		}
	}
	want := []string{
		"3|odd|odd: {unclosed\n||false",
		"5|id|\"id\": \"\\ud83d\\ude00\"\n|😀|true",
		"7||stray\n|stray|true",
		"8|wrapped|wrapped: 'a\nb'\n|a b|true",
		"10|tags|tags:\n- @a\n\n- b\n  c\n||false",
		"0||- @a\n||false",
		"0||- b\n  c\n|b c|true",
	}
	if !slices.Equal(got, want) {
		t.Errorf("\n got %q\nwant %q", got, want)
	}
}

func TestTyped(t *testing.T) {
	for raw, want := range map[string][2]string{
		" Fix: [a] #12 ":  {"Fix: [a] #12", " "},
		" it's  # note":   {"it's", "  # note"},
		` "a # b" #note`:  {`"a # b"`, " #note"},
		" [a, 'b # c'] #": {"[a, 'b # c']", " #"},
		" # note\n  - a":  {"", " # note"},
	} {
		if value, trailer := Bare(raw).Typed(); [2]string{value, trailer} != want {
			t.Errorf("%q: got %q and %q", raw, value, trailer)
		}
	}
}

// FuzzBareWords checks that what is read with no parser is what the library reads.
func FuzzBareWords(f *testing.F) {
	for _, raw := range []string{" To Do # why", " task-9.1, (b)", " 1.50 ", " NULL", " - a"} {
		f.Add(raw)
	}
	f.Fuzz(func(t *testing.T, raw string) {
		got, ok := Bare(raw).literal()
		want, err := Bare(raw).parsed()
		if ok && err == nil && got.Style == Plain && !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %+v, want %+v", raw, got, want)
		}
	})
}

// FuzzSpans checks that every span of any text is a range of it.
func FuzzSpans(f *testing.F) {
	for spelling := range spellings() {
		f.Add("a: &x 1\nb: " + spelling + "\nc:\n- *x\n- ? d\n")
	}
	f.Fuzz(func(t *testing.T, text string) {
		var check func(v Value)
		check = func(v Value) {
			if v.Start < 0 || v.Start > v.End || v.End > len(text) {
				t.Fatalf("%q has the span %v", text, v.Span)
			}
			if v.Style == Alias {
				return
			}
			for _, item := range v.Items {
				check(item)
			}
			for _, field := range v.Fields {
				check(field.Key)
				check(field.Value)
			}
		}
		root, _ := Parse(text)
		check(root)
		for _, field := range Split(text, Span{0, len(text)}) {
			for _, e := range append(field.Items(), field) {
				v, _ := e.Value()
				check(v)
			}
		}
	})
}
