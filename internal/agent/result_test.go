package agent

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"hench/internal/core"
)

func TestSchemaRequiresEveryPropertyInOrder(t *testing.T) {
	const always = `"success","summary","key_changes_made","key_learnings"`
	for schema, want := range map[Schema]string{
		{}:                               `[` + always + `]`,
		{Stop: true}:                     `[` + always + `,"should_fully_stop"]`,
		{Conventional: true, Stop: true}: `[` + always + `,"type","scope","should_fully_stop"]`,
	} {
		data := schema.JSON()
		got := gjson.GetManyBytes(data, "properties.@keys", "required", "additionalProperties")
		if !json.Valid(data) || got[0].Raw != want || got[1].Raw != want || got[2].Raw != "false" {
			t.Errorf("%+v gives %s", schema, data)
		}
	}
}

func TestParseIsLenient(t *testing.T) {
	for fields, want := range map[string]core.Result{
		`"other":1`:                           {},
		`"key_changes_made":["a",1,null,"b"]`: {Changes: []string{"a", "b"}},
		`"key_learnings":"[\"a\",\"b\"]"`:     {Learnings: []string{"a", "b"}},
		`"key_learnings":"[x] is done"`:       {Learnings: []string{"[x] is done"}},
		`"key_learnings":{"a":"b"}`:           {},
		`"key_learnings":" "`:                 {},
		`"type":"fix","scope":null`:           {Type: "fix"},
		`"should_fully_stop":true`:            {},
	} {
		want.Summary = "s"
		if got := (Schema{}).Parse([]byte(`{"success":false,"summary":"s",` + fields + `}`)); !reflect.DeepEqual(got, &want) {
			t.Errorf("%s gives %+v", fields, got)
		}
	}
	if !(Schema{Stop: true}).Parse([]byte(`{"success":true,"summary":"","should_fully_stop":true}`)).Stop {
		t.Error("the stop flag was asked for and not read")
	}
}

func TestFind(t *testing.T) {
	const other = `{"success":true,"summary":"other"}`
	for name, text := range map[string]string{
		"bare":               good,
		"fenced":             "```json\n{\n  \"success\": true,\n  \"summary\": \"done\"\n}\n```",
		"last that fits":     other + " or rather " + good + ` and {"a":1} {`,
		"after a lone quote": `a 5" disk { "open ` + good,
		"braces in strings":  `{"success":true,"x":"}{\"","summary":"done"}`,
		"wrapped":            `{"result":` + good + `}`,
		"holding another":    `{"success":true,"summary":"done","was":` + other + `}`,
		"after deep nesting": strings.Repeat(`{"a":`, 200_000) + good,
	} {
		if got := (Schema{}).Find(text); got == nil || got.Summary != "done" {
			t.Errorf("%s: got %+v", name, got)
		}
	}
	for _, text := range []string{"", "Done.", `{"success":"true","summary":"s"}`, `{"success":true}`, good[:len(good)-1]} {
		if got := (Schema{}).Find(text); got != nil {
			t.Errorf("%q gives %+v", text, got)
		}
	}
}

func FuzzFind(f *testing.F) {
	for _, seed := range []string{"", "```json\n", `{"a":"`, `{"success":true,"summary":"","key_learnings":"[1]"}`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, prose string) {
		if bare := (Schema{}).Parse([]byte(prose)); bare != nil && !strings.Contains(prose, "{") {
			t.Errorf("read %+v from no object", bare)
		}
		if got := (Schema{}).Find(prose + good); got == nil || got.Summary != "done" {
			t.Errorf("got %+v", got)
		}
	})
}

func TestUnmetCriteriaAreOptionalAndOnlyATasks(t *testing.T) {
	task := Schema{Task: true}
	if schema := gjson.ParseBytes(task.JSON()); !schema.Get("properties.unmet_criteria").Exists() || strings.Contains(schema.Get("required").Raw, "unmet") {
		t.Errorf("the schema is %s", schema)
	}
	for value, want := range map[string]string{`["slow", " ", 3]`: "slow", `"slow"`: "slow", `[""]`: "", `null`: ""} {
		object := []byte(`{"success":true,"summary":"","unmet_criteria":` + value + `}`)
		if got := strings.Join(task.Parse(object).Unmet, "|"); got != want || (Schema{}).Parse(object).Unmet != nil {
			t.Errorf("%s gives %q, want %q and only for a task", value, got, want)
		}
	}
}
