package cli

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

func FuzzSince(f *testing.F) {
	for _, text := range []string{"7d", "12h", "2027-01-31", "2027-01-31T09:00:00Z", "-1h", "99999d"} {
		f.Add(text)
	}
	now := time.Date(2027, 2, 1, 0, 0, 0, 0, time.UTC)
	f.Fuzz(func(t *testing.T, text string) {
		at, err := parseSince(text, now)
		if isSpan := !strings.Contains(text, "-"); err == nil && isSpan && at.After(now) {
			t.Fatalf("the span %q reaches into the future, to %v", text, at)
		}
	})
}

func FuzzIndentTopKeepsTheValue(f *testing.F) {
	f.Add(`{"a":{"b":{"c":[1,"\n"]},"d":[]},"e":[{"f":null},2],"g":{}}`)
	f.Fuzz(func(t *testing.T, text string) {
		if !json.Valid([]byte(text)) {
			return
		}
		compact := gjson.Get(text, "@ugly")
		if got := indentTop(compact, 2, ""); !json.Valid([]byte(got)) || gjson.Get(got, "@ugly").Raw != compact.Raw {
			t.Fatalf("%s became %s", compact.Raw, got)
		}
	})
}

func TestWrapKeepsEveryWordWithinTheWidth(t *testing.T) {
	text := strings.Repeat("naïve words of a help ", 30)
	got := wrap(text, "  ", "    ")
	if !slices.Equal(strings.Fields(got), strings.Fields(text)) {
		t.Errorf("the words have changed:\n%s", got)
	}
	for i, line := range strings.Split(got, "\n") {
		if utf8.RuneCountInString(line) > helpWidth || i > 0 && !strings.HasPrefix(line, "    ") {
			t.Errorf("line %d is %q", i+1, line)
		}
	}
}
