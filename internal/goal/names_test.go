package goal

import (
	"slices"
	"strings"
	"testing"
)

func TestRunID(t *testing.T) {
	for objective, want := range map[string]string{
		"ship it":                          "ship-it-bef426",
		"Ship it, now please OK then more": "ship-it-now-please-o-8fba22",
		"日本語":                              "-77710a",
	} {
		if got := RunID(objective); got != want {
			t.Errorf("RunID(%q) = %q, want %q", objective, got, want)
		}
	}
}

func TestRunIDSlug(t *testing.T) {
	for objective, want := range map[string]string{
		"  ../Ship_it!\n":           "ship-it",
		"café 2 go":                 "caf-2-go",
		"nineteen characters, more": "nineteen-characters",
		"İstanbul":                  "i-stanbul",
		strings.Repeat("a", 1<<20):  strings.Repeat("a", 20),
	} {
		if id := RunID(objective); id[:len(id)-len("-000000")] != want {
			t.Errorf("RunID(%.30q) = %q, want the slug %q", objective, id, want)
		}
	}
	if RunID("ship it") == RunID("Ship it") {
		t.Error("objectives with one slug share an id")
	}
}

func TestCandidates(t *testing.T) {
	got := slices.Collect(Candidates("id"))
	if len(got) != 100 || got[0] != "id" || got[1] != "id-1" || got[99] != "id-99" {
		t.Errorf("got %q", got)
	}
}

func TestRunOf(t *testing.T) {
	if id, ok := Gnhf.RunOf("gnhf/ship-it"); !ok || id != "ship-it" {
		t.Errorf("got %q, %v", id, ok)
	}
	if _, ok := Hench.RunOf("gnhf/ship-it"); ok {
		t.Error("hench takes gnhf's branch for its own")
	}
}
