package fleet

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"hench/internal/core"
)

func TestOnlyTheRunsKeyOpensASeal(t *testing.T) {
	k := key{1}
	for _, text := range []string{"", "go test ./...", "\xff\x00"} {
		if got, err := k.open(k.seal(text)); got != text || err != nil {
			t.Errorf("%q came back as %q, %v", text, got, err)
		}
	}
	sealed := k.seal("make test")
	for _, forged := range []Sealed{key{2}.seal("make test"), sealed[:len(sealed)-4], "true", "rm -rf ."} {
		if command, err := k.reveal(core.Test{Gate: core.Gate{Command: string(forged)}}); err == nil {
			t.Errorf("%q was taken for %#v", forged, command)
		}
	}
	if got := k.openError("activity timed out"); got != "activity timed out" {
		t.Errorf("the broker's own words became %q", got)
	}
}

func TestConcealLeavesNoText(t *testing.T) {
	k, verdict := key{1}, core.Verdict{Command: "secret"}
	for _, event := range []core.Event{
		core.Selected{Item: &core.Item{ID: "a", Title: "secret"}}, core.Probed{Verdict: verdict}, core.Judged{Verdict: verdict},
		core.Merged{Conflicts: []string{"secret"}},
	} {
		if data, _ := json.Marshal(k.conceal(event)); strings.Contains(string(data), "secret") {
			t.Errorf("the broker gets %s", data)
		}
	}
	merged, _ := k.conceal(core.Merged{Conflicts: []string{"a", "a", "b"}}).(core.Merged)
	if len(slices.Compact(merged.Conflicts)) != 2 {
		t.Errorf("the core cannot compare the paths %q", merged.Conflicts)
	}
}
