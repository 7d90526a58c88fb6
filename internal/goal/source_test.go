package goal

import (
	"os"
	"testing"

	"hench/internal/core"
	"hench/internal/engine"
)

func TestRecordWritesGnhfsBytes(t *testing.T) {
	const (
		heading   = "\n### Iteration 7\n\n**Summary:** "
		changes   = "**Changes:**\n- one\n- two\n"
		learnings = "**Learnings:**\n- lesson\n"
		output    = "- bad\n  - worse\n"
	)
	for outcome, want := range map[core.Outcome]string{
		core.Landed:      heading + "did it\n\n" + changes + "\n" + learnings,
		core.GaveUp:      heading + "[FAIL] did it\n\n\n" + learnings,
		core.NoChange:    heading + "[FAIL] Nothing changed: did it\n\n\n" + learnings,
		core.GateFailed:  heading + "[FAIL] The gate failed: did it\n\n\n" + learnings + output,
		core.HookFailed:  heading + "[ERROR] git commit failed; the work is kept for a repair\n\n\n**Learnings:**\n" + output,
		core.AgentError:  heading + "[ERROR] bad\n- worse\n\n\n",
		core.Limited:     "",
		core.Rejected:    "",
		core.Interrupted: "",
	} {
		f := &Folder{Dir: t.TempDir(), Steps: 6}
		err := NewSource(f).Record(t.Context(), engine.Attempt{
			Number: 7, Outcome: outcome, Detail: "bad\n- worse",
			Result: core.Result{Summary: "did it", Changes: []string{"one", "two"}, Learnings: []string{"lesson"}},
		})
		got, _ := os.ReadFile(f.path(notesFile))
		if err != nil || string(got) != want {
			t.Errorf("%s: got %q, %v; want %q", outcome, got, err, want)
		}
		if usedUp := f.Steps == 7; usedUp != (want != "") {
			t.Errorf("%s: the run stands at step %d", outcome, f.Steps)
		}
	}
}

func TestMessage(t *testing.T) {
	for _, tt := range []struct {
		conventional bool
		result       core.Result
		want         string
	}{
		{false, core.Result{Summary: " read in\n\tbatches ", Type: "perf"}, "gnhf 3: read in batches"},
		{false, core.Result{}, "gnhf 3: take a step"},
		{true, core.Result{Summary: "batch", Type: "perf", Scope: " importer "}, "perf(importer): batch"},
		{true, core.Result{Summary: "batch", Type: "speed", Scope: " "}, "chore: batch"},
	} {
		source := NewSource(&Folder{Dir: t.TempDir(), Names: Gnhf, Conventional: tt.conventional})
		if got := source.Message(t.Context(), engine.Attempt{Number: 3, Result: tt.result}).Subject; got != tt.want {
			t.Errorf("got %q, want %q", got, tt.want)
		}
	}
}

func TestRefusedWorkIsOfferedToTheNextRun(t *testing.T) {
	for _, tt := range []struct {
		by    core.Outcome
		stuck bool
		want  string
	}{
		{core.HookFailed, false, "shelf"},
		{core.HookFailed, true, "shelf"},
		{core.GateFailed, false, "shelf"},
		{core.GateFailed, true, ""},
		{core.GaveUp, false, ""},
	} {
		f := &Folder{Dir: t.TempDir()}
		source := NewSource(f)
		if err := source.Record(t.Context(), engine.Attempt{Number: 1, Outcome: tt.by}); err != nil {
			t.Fatal(err)
		}
		if err := source.Release(t.Context(), "", engine.ReleaseInfo{Shelf: "shelf", Stuck: tt.stuck}); err != nil {
			t.Fatal(err)
		}
		if next, err := NewSource(f).Next(t.Context(), nil); err != nil || next.Earlier.Shelf != tt.want {
			t.Errorf("%s, stuck %v: got %+v, %v; want the shelf %q", tt.by, tt.stuck, next, err, tt.want)
		}
	}
}
