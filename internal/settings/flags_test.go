package settings

import (
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"
)

func applyArgs(s *Settings, args ...string) error {
	flags := pflag.NewFlagSet("test", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	AddFlags(flags, Defaults())
	if err := flags.Parse(args); err != nil {
		return err
	}
	return s.ApplyFlags(flags)
}

func TestOnlyFlagsThatAreGivenOverride(t *testing.T) {
	got, want := Defaults(), Defaults()
	got.GateTimeout, got.PreventSleep = time.Second, false
	want.GateTimeout, want.Rollback, want.MaxIterations, want.MaxTime = time.Second, false, new(0), new(time.Duration(0))
	err := applyArgs(got, "--prevent-sleep", "on", "--no-rollback", "--max-iterations=0", "--max-time", "0")
	if err != nil || !sameValues(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestDurations(t *testing.T) {
	for text, want := range map[string]string{
		"0": "0s", "250ms": "250ms", "90S": "1m30s", "10m": "10m", "2H": "2h", "2d": "48h", "1h30m": "1h30m", "1.5h": "1h30m",
	} {
		s := Defaults()
		if err := applyArgs(s, "--max-rate-limit-wait", text); err != nil || FormatDuration(s.WaitBudget) != want {
			t.Errorf("%q: got %s, %v; want %s", text, FormatDuration(s.WaitBudget), err, want)
		}
	}
}

func TestAgentLists(t *testing.T) {
	for text, want := range map[string][]string{
		"claude":                 {"claude"},
		"claude, codex":          {"claude", "codex"},
		"acp:gemini,pi":          {"acp:gemini", "pi"},
		"pi,acp:run --tools a,b": {"pi", "acp:run --tools a,b"},
		"exec:cut -d, -f1":       {"exec:cut -d, -f1"},
	} {
		s := Defaults()
		if err := applyArgs(s, "--agent", text); err != nil || !slices.Equal(s.Agents, want) {
			t.Errorf("%q: got %q, %v; want %q", text, s.Agents, err, want)
		}
	}
}

func TestRefusedFlagValues(t *testing.T) {
	for _, tt := range []struct {
		flag, advice string
		values       []string
	}{
		{"max-rate-limit-wait", "with its unit", []string{"", "30", "-1h", "d", "1w", "999999d"}},
		{"max-iterations", "whole number", []string{"", "-1", "+1", "1.5", "1e3", "9007199254740992"}},
		{"prevent-sleep", "on or off", []string{"", "yes"}},
		{"model", "some text", []string{" "}},
		{"agent", "did you mean claude?", []string{"clade", "pi,Claude"}},
		{"agent", "unknown agent", []string{"", "claude,", "mcp:x"}},
		{"agent", "right after acp:", []string{"acp:", "acp: x", "acp:a\x1bb"}},
	} {
		for _, value := range tt.values {
			if err := applyArgs(Defaults(), "--"+tt.flag, value); err == nil || !strings.Contains(err.Error(), tt.advice) {
				t.Errorf("--%s %q: got %v, want %q", tt.flag, value, err, tt.advice)
			}
		}
	}
}

func TestAFlagWithItsOwnNegationIsAnError(t *testing.T) {
	for _, args := range []string{
		"--review --no-review", "--skip-test-gate --no-skip-test-gate", "--no-review --review-mode=pair", "--review --review-mode=off",
		"--no-review --review-model=opus", "--no-review --review-optional", "--no-review --reviewer=codex", "--gate=make --skip-test-gate",
	} {
		if err := applyArgs(Defaults(), strings.Fields(args)...); err == nil || !strings.Contains(err.Error(), "contradict") {
			t.Errorf("%s: got %v", args, err)
		}
	}
}
