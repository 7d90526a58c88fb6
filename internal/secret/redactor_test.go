package secret

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestReplace(t *testing.T) {
	r := NewRedactor("12345678", "12345678-and-more", `a"quoted\one`, "with space&<", "short")
	for text, want := range map[string]string{
		`12345678-and-more 12345678 short`: `[redacted] [redacted] short`,
		`a"quoted\one "a\"quoted\\one"`:    `[redacted] "[redacted]"`,
		`?q=with+space%26%3C&`:             `?q=[redacted]&`,
		`"with space\u0026\u003c"`:         `"[redacted]"`,
		`1234567`:                          `1234567`,
	} {
		if got, gotBytes := r.Replace(text), r.ReplaceBytes([]byte(text)); got != want || string(gotBytes) != want {
			t.Errorf("%s became %s and %s", text, got, gotBytes)
		}
	}
	for _, user := range []string{"a:", "ab:", "abc:"} {
		if encoded := base64.StdEncoding.EncodeToString([]byte(user + "12345678-and-more")); r.Replace(encoded) == encoded {
			t.Errorf("the password of %s is not found in base64", user)
		}
	}
}

func TestNoSecretSurvives(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SliceOfN(rapid.StringMatching(`[xy]{8,11}`), 1, 5).Draw(t, "values")
		text := strings.Join(rapid.SliceOf(rapid.OneOf(rapid.SampledFrom(values), rapid.StringMatching(`[xy ]{0,9}`))).Draw(t, "parts"), "")
		holdsOne := func(text string) bool {
			return slices.ContainsFunc(values, func(value string) bool { return strings.Contains(text, value) })
		}
		if got := NewRedactor(values...).Replace(text); holdsOne(got) || !holdsOne(text) && got != text {
			t.Fatalf("%q became %q", text, got)
		}
	})
}

func TestTheStartCommitIsAskedOnceAndOnlyAfterAMatch(t *testing.T) {
	r, asked := NewRedactor("public-01", "private-01"), 0
	r.Except(func([]string) ([]string, error) {
		asked++
		return []string{"public-01"}, nil
	})
	if r.Replace("ordinary text"); asked != 0 {
		t.Error("it was asked for nothing")
	}
	if got := r.Replace("public-01") + " " + r.Replace("private-01"); got != "public-01 [redacted]" || asked != 1 {
		t.Errorf("got %q after %d questions", got, asked)
	}
	r.Add("later-001")
	r.Except(func(values []string) ([]string, error) { return values, errors.New("git is away") })
	if got := r.Replace("later-001"); got != Mark {
		t.Errorf("with no answer, got %q", got)
	}
}

func TestRedactCopiesWhatItChanges(t *testing.T) {
	type id string
	type entry struct {
		ID    id
		Lines []string
		Next  *entry
	}
	build := func(text string) entry { return entry{"secret-01", []string{"a", text}, &entry{Lines: []string{text}}} }
	original := build("secret-01")
	if got := Redact(NewRedactor("secret-01"), original); !reflect.DeepEqual(got, build(Mark)) || !reflect.DeepEqual(original, build("secret-01")) {
		t.Errorf("got %+v, and the original is %+v", got, original)
	}
}

func BenchmarkFind(b *testing.B) {
	r := NewRedactor()
	for i := range 200 {
		r.Add(fmt.Sprintf("%d-made-up-value", i*7919))
	}
	text := bytes.Repeat([]byte("func (r *Repo) Held(ctx context.Context, commit Hash) error {\n"), 1<<16)
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		r.Find(text)
	}
}
