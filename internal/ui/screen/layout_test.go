package screen

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/charmbracelet/x/ansi"

	"hench/internal/core"
	"hench/internal/journal"
)

type events = []journal.Event

var began = time.Date(2030, 1, 2, 3, 0, 0, 0, time.Local)

func start(objective string) events {
	return events{{Kind: journal.RunStart, Start: &journal.Start{
		Program: "hench", Agent: "claude", Branch: "hench/faster", Objective: objective, GateCommand: "make test",
	}}}
}

func begin(number int, title string, remaining int) events {
	item := core.Item{Title: title}
	return events{
		{Kind: journal.ItemStart, Item: item, Remaining: remaining},
		{Kind: journal.AttemptStart, Item: item, Number: number},
	}
}

func land(subject string, proof core.Proof) events {
	return events{
		{Kind: journal.Landed, Commit: "0123456789abcdef", Text: subject, Proof: proof},
		{Kind: journal.AttemptEnd, Success: new(true), Outcome: core.Landed},
	}
}

func fail(outcome core.Outcome, why string) events {
	return events{{Kind: journal.AttemptEnd, Success: new(false), Outcome: outcome, Text: why}}
}

func wait(why core.PauseReason, length time.Duration) events {
	return events{{Kind: journal.WaitStart, Pause: &core.Pause{Why: why, Until: began.Add(length)}}}
}

func play(parts ...events) *run {
	r := &run{}
	for _, e := range slices.Concat(parts...) {
		e.Time = began
		r.Apply(e)
	}
	return r
}

// picture is the screen 65 seconds into a run, with no colour and single spaces.
func picture(r *run, width, height int) string {
	return regexp.MustCompile(` +`).ReplaceAllString(ansi.Strip(render(r, began.Add(65*time.Second), width, height)), " ")
}

func TestContent(t *testing.T) {
	goal := slices.Concat(start("Make it faster"), begin(1, "step 1", 0))
	gate := func(g journal.GateRun) events { return events{{Kind: journal.GateStart, Gate: &g}} }
	tests := []struct {
		name      string
		run       *run
		want, not []string
	}{
		{
			name: "an objective",
			run:  play(goal, events{{Kind: journal.Activity, Tool: "Read", Text: "main.go"}}),
			want: []string{"hench claude on hench/faster 1:05", "Make it faster", "Agent working · attempt 1", "Read main.go", "Ctrl+C finishes this attempt"},
			not:  []string{"backlog", "step 1"},
		},
		{
			name: "a backlog",
			run: play(start(""), begin(1, "First", 4), land("Do the first", core.Flaky), begin(2, "Second", 3),
				fail(core.GateFailed, "TestSecond fails"), events{{Kind: journal.ItemEnd, Stuck: true}}, begin(3, "Third", 2)),
			want: []string{"Third", "✓ ✗ ● 1 good, 1 failed", "1 of 4 done, 1 stuck", "01234567 Do the first flaky", "error gate failed: TestSecond fails"},
		},
		{
			name: "a success clears the error",
			run:  play(goal, fail(core.GaveUp, "too hard"), begin(2, "", 0), land("Done", core.Tested)),
			want: []string{"✗ ✓", "1 commit"},
			not:  []string{"too hard", "tested"},
		},
		{name: "the branch's check", run: play(start(""), gate(journal.GateRun{OnBranch: true})), want: []string{"Checking the branch", "Ctrl+C stops the run"}},
		{name: "the gate", run: play(goal, gate(journal.GateRun{})), want: []string{"Running the gate ·", "$ make test"}},
		{name: "a re-run", run: play(goal, gate(journal.GateRun{Rerun: true})), want: []string{"Running the gate again"}},
		{name: "a repair", run: play(goal, events{{Kind: journal.AttemptStart, Number: 2, Repair: true}}), want: []string{"Agent repairing · attempt 2"}},
		{
			name: "a wait",
			run:  play(goal, fail(core.Limited, "try later"), wait(core.UsageLimit, 2*time.Hour)),
			want: []string{"Waiting 1:58:55 left", "for the usage limit to reset", "until 05:00:00", "try later", "· 0 good, 0 failed"},
		},
		{name: "a wait that is overdue", run: play(goal, wait(core.Outage, time.Second)), want: []string{"Waiting 0:00 left"}},
		{
			name: "a gentle stop",
			run:  play(goal, events{{Kind: journal.Stopping}}),
			want: []string{"Agent working", "Stopping after this attempt", "Ctrl+C again stops at once"},
		},
		{
			name: "a forced stop outlasts later phases",
			run:  play(goal, events{{Kind: journal.ForcedStop}}, fail(core.Interrupted, "")),
			want: []string{"● Stopping"},
		},
		{
			name: "the end",
			run:  play(goal, fail(core.Rejected, "log in"), events{{Kind: journal.RunEnd, Ending: core.PermanentError, Text: "log in\nand retry"}}),
			want: []string{"hench/faster 0:00", "Stopped\n log in\n and retry"},
			not:  []string{"error", "Ctrl+C"},
		},
		{
			name: "the call under way counts",
			run: play(goal, events{
				{Kind: journal.AgentEnd, Usage: &core.Usage{Tokens: core.Tokens{Input: 1000}, CostUSD: 1}},
				{Kind: journal.Spending, Usage: &core.Usage{Tokens: core.Tokens{Output: 500}, CostUSD: 0.5}},
			}),
			want: []string{"tokens 1.5K", "cost $1.50"},
		},
		{
			name: "unknown is not zero",
			run:  play(goal, events{{Kind: journal.AgentEnd, Usage: &core.Usage{TokensPartial: true, CostPartial: true}}}),
			want: []string{"tokens unknown", "cost unknown"},
		},
		{
			name: "notices and warnings",
			run: play(events{{Kind: journal.Notice, Text: "ends after 12h"}}, goal,
				slices.Repeat(events{{Kind: journal.Warning, Text: "may sleep"}}, 5),
				events{{Kind: journal.PushFailed, Error: &journal.Error{Message: "no route"}}}),
			want: []string{"note ends after 12h", "warning may sleep", "push failed: no route"},
		},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			got := picture(tt.run, 80, 24)
			for _, text := range tt.want {
				if !strings.Contains(got, text) {
					t.Errorf("%q is missing from:\n%s", text, got)
				}
			}
			for _, text := range tt.not {
				if strings.Contains(got, text) {
					t.Errorf("%q is in:\n%s", text, got)
				}
			}
		})
	}
}

// everywhere returns runs, one for each pane, with text in every place that shows text from outside.
func everywhere(text string) map[string]*run {
	body := slices.Concat(
		events{{Kind: journal.RunStart, Start: &journal.Start{Program: "hench", Agent: text, Branch: text, GateCommand: text}}},
		begin(1, text, 1000), land(text, core.Untested), begin(2, text, 999), fail(core.GaveUp, text), begin(3, text, 999),
		slices.Repeat(events{{Kind: journal.Activity, Tool: text, Text: text}}, 20),
		events{{Kind: journal.Notice, Text: text}, {Kind: journal.Warning, Text: text}},
	)
	return map[string]*run{
		"working": play(body),
		"slots":   play(crowd(32, 32, text), events{{Kind: journal.Queued, Attempt: "2"}, {Kind: journal.Question, Text: text}, {Kind: journal.Diverted, Text: text}}),
		"few":     play(crowd(3, 2, text), events{{Kind: journal.Activity, Attempt: "1", Text: text}}),
		"gate":    play(body, events{{Kind: journal.GateStart, Gate: &journal.GateRun{Rerun: true}}, {Kind: journal.Stopping}}),
		"waiting": play(body, wait(core.OverageWait, 23*time.Hour)),
		"ended":   play(body, events{{Kind: journal.RunEnd, Ending: core.Broken, Text: text + "\n" + text}}),
	}
}

func TestFitsTheTerminal(t *testing.T) {
	texts := map[string]string{
		"words":    strings.Repeat("several plain words ", 30),
		"one word": strings.Repeat("x", 5000),
		"CJK":      strings.Repeat("让导入更快、インポート", 90),
		"emoji":    strings.Repeat("🚀👨‍👩‍👧‍👦❤️👍🏽🇯🇵1️⃣e\u0301", 30),
		"escapes":  strings.Repeat("\x1b[2J\x1b[41mred\x1b]0;title\a\r\n\t\b\u009b31m\u202e\xff\x1b[?1049l", 30),
	}
	ownStyle := regexp.MustCompile("\x1b\\[(1|2|3[1236])?m")
	for name, text := range texts {
		t.Run(name, func(t *testing.T) {
			for state, r := range everywhere(text) {
				for _, size := range [][2]int{{1, 1}, {7, 30}, {40, 3}, {40, 24}, {61, 12}, {80, 24}, {200, 60}} {
					width, height := size[0], size[1]
					rows := strings.Split(render(r, began, width, height), "\n")
					if len(rows) != height {
						t.Errorf("%s at %v: %d rows", state, size, len(rows))
					}
					for _, row := range rows {
						if max(ansi.StringWidth(row), ansi.StringWidthWc(row)) > width {
							t.Errorf("%s at %v: too wide: %q", state, size, row)
						}
						if strings.ContainsFunc(ownStyle.ReplaceAllString(row, ""), unicode.IsControl) {
							t.Errorf("%s at %v: control codes in %q", state, size, row)
						}
					}
				}
			}
		})
	}
}

func TestShortTerminalKeepsWhatMatters(t *testing.T) {
	r := everywhere("some text")["waiting"]
	for height, want := range map[int][]string{
		1: {"Waiting"},
		2: {"Waiting", "Ctrl+C"},
		5: {"some text", "Waiting", "for the usage window", "✓ ✗", "Ctrl+C"},
	} {
		got := picture(r, 40, height)
		for _, text := range want {
			if !strings.Contains(got, text) {
				t.Errorf("%q is missing from %d rows:\n%s", text, height, got)
			}
		}
	}
}

func TestLongRun(t *testing.T) {
	after := func(steps int) *run {
		parts := []events{start("Go on")}
		for n := 1; n <= steps; n++ {
			parts = append(parts, begin(n, "", 0), land(fmt.Sprint("Step ", n), core.Tested))
		}
		return play(append(parts, begin(steps+1, "", 0), fail(core.GaveUp, "no"), begin(steps+2, "", 0))...)
	}
	short, long := after(200), after(10_000)
	got := picture(long, 80, 24)
	for _, text := range []string{"attempts … ✓", "✓ ✗ ● 10000 good, 1 failed", "10000 commits", "Step 10000"} {
		if !strings.Contains(got, text) {
			t.Errorf("%q is missing from:\n%s", text, got)
		}
	}
	cost := func(r *run) float64 { return testing.AllocsPerRun(10, func() { render(r, began, 80, 24) }) }
	if early, late := cost(short), cost(long); late > early*1.2 {
		t.Errorf("a frame takes %v allocations late in a run, and %v early", late, early)
	}
}

// crowd is a parallel run in which task N is in slot N.
func crowd(slots, busy int, title string) events {
	all := events{{Kind: journal.RunStart, Start: &journal.Start{Program: "hench", Agent: "claude", Branch: "main", Slots: slots}}}
	for n := 1; n <= busy; n++ {
		id := fmt.Sprint(n)
		all = append(all, journal.Event{Kind: journal.AttemptStart, Attempt: id, Slot: n, Number: 1, Item: core.Item{ID: core.ItemID(id), Title: title + id}})
	}
	return all
}

func TestSlots(t *testing.T) {
	spend := func(attempt string, dollars float64) journal.Event {
		return journal.Event{Kind: journal.Spending, Attempt: attempt, Usage: &core.Usage{CostUSD: dollars}}
	}
	overlapping := play(crowd(4, 4, "Task "), events{
		{Kind: journal.Account, Text: "a Max plan", Subscription: true},
		spend("1", 1), spend("2", 2), spend("1", 1.5),
		{Kind: journal.Activity, Attempt: "1", Slot: 1, Tool: "Read", Text: "main.go"},
		{Kind: journal.ReviewStart, Attempt: "2", Slot: 2},
		{Kind: journal.Queued, Attempt: "3", Slot: 3},
		{Kind: journal.GateStart, Attempt: "3", Gate: &journal.GateRun{}},
		{Kind: journal.Question, Attempt: "4", Item: core.Item{ID: "4"}, Text: "Which port?"},
		{Kind: journal.AttemptEnd, Attempt: "4", Success: new(false), Outcome: core.Parked},
	})
	queued := events{{Kind: journal.Queued, Attempt: "1"}, {Kind: journal.Queued, Attempt: "2"}, {Kind: journal.Queued, Attempt: "3"}}
	gate := func(kind journal.Kind, run journal.GateRun, batch ...string) events {
		return events{{Kind: kind, Attempt: "2", Gate: &run, Batch: batch}}
	}
	batchBegins, batchFails := gate(journal.GateStart, journal.GateRun{Batch: 1}, "1"), gate(journal.GateEnd, journal.GateRun{Batch: 1}, "1")
	for _, tt := range []struct {
		run           *run
		width, height int
		want          []string
	}{
		{play(crowd(4, 4, "Task "), queued, batchBegins), 80, 24, []string{"▶ Task 1 testing a batch of 2", "▶ Task 2 testing a batch of 2", "○ Task 3 waiting its turn"}},
		{play(crowd(4, 4, "Task "), queued, batchBegins, batchFails, gate(journal.GateStart, journal.GateRun{WithoutWork: true})), 80, 24, []string{
			"○ Task 1 waiting its turn", "▶ Task 2 checking the branch",
		}},
		{overlapping, 80, 24, []string{
			"2 of 4 slots · 1 in the queue", "1 ● Task 1 Read main.go 1:05", "2 ◆ Task 2 in review", "3 · idle", "4 · idle",
			"queue ▶ Task 3 running the gate", "$3.50 (list-price equivalent) · a Max plan", "Which port?",
		}},
		{play(crowd(32, 31, "Task ")), 80, 24, []string{"31 of 32 slots", " 1 ● Task 1", "31 ● Task 31", "32 · idle", "cost", "Ctrl+C"}},
		{play(crowd(32, 32, "Task ")), 40, 12, []string{"32 of 32 slots", "1 ● Task 1", "and 30 more slots", "Ctrl+C"}},
	} {
		got := picture(tt.run, tt.width, tt.height)
		for _, text := range tt.want {
			if !strings.Contains(got, text) {
				t.Errorf("%q is missing from:\n%s", text, got)
			}
		}
	}
}
