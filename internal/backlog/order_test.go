package backlog

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"hench/internal/core"
)

// fixedStore only loads.
type fixedStore struct {
	Store
	contents *Contents
}

func (s fixedStore) Load() (*Contents, error) { return s.contents, nil }

// fill links tasks to their parents, and gives them what a test has left out.
func fill(parent *Task, tasks []*Task) {
	for _, t := range tasks {
		t.Parent, t.Place = parent, Place{File: string(t.ID) + ".md", Line: 2}
		t.Title, t.Status = cmp.Or(t.Title, string(t.ID)), cmp.Or(t.Status, Pending)
		t.Level, t.Priority = cmp.Or(t.Level, LevelTask), cmp.Or(t.Priority, Medium)
		fill(t, t.Children)
	}
}

func viewOf(t interface{ Fatal(...any) }, contents *Contents) *View {
	fill(nil, contents.Roots)
	v, err := (&Backlog{Store: fixedStore{contents: contents}, Claims: NoClaims{}}).View()
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func epic(id core.ItemID, children ...*Task) *Task {
	return &Task{ID: id, Level: LevelEpic, Children: children}
}

func waiting(id core.ItemID, blockers ...core.ItemID) *Task {
	return &Task{ID: id, BlockedBy: blockers}
}

func idsOf(tasks []*Task) string {
	ids := make([]string, len(tasks))
	for i, t := range tasks {
		ids[i] = string(t.ID)
	}
	return strings.Join(ids, " ")
}

func TestOrder(t *testing.T) {
	for _, tt := range []struct {
		name  string
		roots []*Task
		want  string
	}{
		{"status before priority", []*Task{
			{ID: "a", Priority: Critical}, {ID: "b", Status: InProgress}, {ID: "c", Status: Failing, Priority: Low},
		}, "c b a"},
		{"priority", []*Task{
			{ID: "a", Priority: Low}, {ID: "b"}, {ID: "c", Priority: High}, {ID: "d", Priority: Critical},
		}, "d c b a"},
		{"requirements, own and inherited", []*Task{
			{ID: "a", Requirements: []Requirement{{Priority: High}}},
			{ID: "e", Level: LevelEpic, Requirements: []Requirement{{Category: "security"}}, Children: []*Task{{ID: "b"}}},
			{ID: "c", Requirements: []Requirement{{Priority: Critical}}},
		}, "c b a"},
		{"best ancestor, with the root as medium", []*Task{
			{ID: "e1", Level: LevelEpic, Priority: Low, Children: []*Task{{ID: "a"}}},
			{ID: "b"},
			{ID: "e2", Level: LevelEpic, Priority: High, Children: []*Task{
				{ID: "f", Level: LevelFeature, Priority: Low, Children: []*Task{{ID: "c"}}},
			}},
		}, "c b a"},
		{"nearly finished parents", []*Task{
			epic("e1", &Task{ID: "a"}, &Task{ID: "x", Status: Deleted}),
			epic("e2", &Task{ID: "b"}, &Task{ID: "y", Status: Deferred}),
		}, "b a"},
		{"most waited for", []*Task{
			{ID: "a"}, {ID: "b"}, {ID: "c"}, waiting("x", "b", "b", "b", "c"), waiting("y", "c"),
		}, "c b a"},
		{"titles collate", []*Task{
			{ID: "5", Title: "Job 2"}, {ID: "4", Title: "Job 10"}, {ID: "3", Title: "Éclair"}, {ID: "2", Title: "B"}, {ID: "1", Title: "a"},
		}, "1 2 3 4 5"},
		{"equal titles keep their order", []*Task{{ID: "b", Title: "x"}, {ID: "a", Title: "x"}}, "b a"},
		{"epics and features are no work", []*Task{epic("e1"), epic("e2", &Task{ID: "f", Level: LevelFeature})}, ""},
		{"a parent comes after its subtasks", []*Task{
			{ID: "a", Children: []*Task{{ID: "a1"}}}, {ID: "b", Children: []*Task{{ID: "b1", Status: Completed}}},
		}, "a1 b"},
		{"blocked subtrees are skipped, deferred ones are not", []*Task{
			{ID: "e1", Level: LevelEpic, Status: Blocked, Children: []*Task{{ID: "a"}}},
			{ID: "e2", Level: LevelEpic, Status: Deferred, Children: []*Task{{ID: "b"}}},
			{ID: "e3", Level: LevelEpic, BlockedBy: []core.ItemID{"b"}, Children: []*Task{{ID: "c"}}},
		}, "b"},
		{"only completion satisfies a blocker", []*Task{
			{ID: "x", Status: Cancelled}, {ID: "y", Status: Completed}, waiting("a", "x"), waiting("b", "y"),
		}, "b"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			if got := idsOf(viewOf(t, &Contents{Roots: tt.roots}).Ready(Filter{})); got != tt.want {
				t.Errorf("ready: %q, want %q", got, tt.want)
			}
		})
	}
}

func TestProblemsStopOnlyWhatTheyAffect(t *testing.T) {
	for _, tt := range []struct {
		name  string
		roots []*Task
		want  string
	}{
		{"cycle", []*Task{waiting("a", "b"), waiting("b", "a"), waiting("c", "a")}, `a.md:2: cycle: "a" → "b" (b.md:2) → "a"`},
		{"blocked by an ancestor", []*Task{epic("e", waiting("a", "e"))}, `a.md:2: cycle: "a" → "e" (e.md:2) → "a"`},
		{"blocked by a descendant", []*Task{
			{ID: "p", BlockedBy: []core.ItemID{"a"}, Children: []*Task{{ID: "a"}}},
		}, `p.md:2: cycle: "p" → "a" (a.md:2) → "p"`},
		{"itself", []*Task{waiting("a", "a")}, `a.md:2: "a" is blocked by itself`},
		{"unknown", []*Task{waiting("a", "gone")}, `a.md:2: "a" is blocked by "gone"`},
		{"duplicate", []*Task{{ID: "a", Status: Completed}, {ID: "a"}, waiting("b", "a")}, `a.md:2: duplicate id "a"`},
	} {
		t.Run(tt.name, func(t *testing.T) {
			v := viewOf(t, &Contents{Roots: append(tt.roots, &Task{ID: "free"})})
			if got := v.Problems(); len(got) != 1 || !strings.HasPrefix(got[0].String(), tt.want) {
				t.Errorf("problems: %v, want one that starts %s", got, tt.want)
			}
			if got := idsOf(v.Ready(Filter{})); got != "free" {
				t.Errorf("ready: %q", got)
			}
		})
	}
}

func TestTaskThatLostAChildIsNeitherReadyNorDone(t *testing.T) {
	open, done := &Task{ID: "a"}, &Task{ID: "b", Status: Completed}
	v := viewOf(t, &Contents{Roots: []*Task{open, done, waiting("c", "b")}, Incomplete: map[*Task]bool{open: true, done: true}})
	if got := idsOf(v.Ready(Filter{})); got != "" {
		t.Errorf("ready: %q", got)
	}
}

func TestFind(t *testing.T) {
	v := viewOf(t, &Contents{Roots: []*Task{{ID: "t1"}, {ID: "t10"}, {ID: "abc"}, {ID: "two"}, {ID: "two"}}})
	for ref, want := range map[string]string{
		"t1": "t1", "a": "abc", "t": `"t" starts more than one id`, "two": "duplicate id", "": "no such task", "z": "no such task",
	} {
		task, err := v.Find(ref)
		if (err == nil && string(task.ID) != want) || (err != nil && !strings.HasPrefix(err.Error(), want)) {
			t.Errorf("Find(%q) = %v, %v; want %s", ref, task, err, want)
		}
	}
}

func TestWaitingIsBounded(t *testing.T) {
	var tasks []*Task
	for i := range 30 {
		tasks = append(tasks, &Task{ID: core.ItemID(fmt.Sprint("t", i)), Status: Deferred})
	}
	got := viewOf(t, &Contents{Roots: tasks}).Waiting(Filter{})
	if len(got) != 11 || !strings.HasPrefix(got[10], "and 20 more") {
		t.Errorf("waiting: %q", got)
	}
}

// drawTasks draws a backlog, and returns its roots and all its tasks in the order of a walk.
func drawTasks(t *rapid.T) (roots, all []*Task) {
	var draw func(depth int) *Task
	draw = func(depth int) *Task {
		task := &Task{
			ID:       core.ItemID(fmt.Sprint("t", len(all))),
			Level:    rapid.SampledFrom([]Level{LevelTask, LevelTask, LevelSubtask, LevelFeature}).Draw(t, "level"),
			Title:    rapid.StringMatching(`[a-c]{1,2}`).Draw(t, "title"),
			Status:   rapid.SampledFrom(append([]Status{Pending, Pending, Pending, Pending, Completed}, Statuses()...)).Draw(t, "status"),
			Priority: rapid.SampledFrom(append([]Priority{Medium, Medium}, Priorities()...)).Draw(t, "priority"),
		}
		if rapid.IntRange(0, 9).Draw(t, "requirement") == 9 {
			task.Requirements = []Requirement{{Priority: High}}
		}
		all = append(all, task)
		for range rapid.IntRange(0, 2*(2-depth)).Draw(t, "children") {
			task.Children = append(task.Children, draw(depth+1))
		}
		return task
	}
	for range rapid.IntRange(1, 4).Draw(t, "roots") {
		roots = append(roots, draw(0))
	}
	for range rapid.IntRange(0, 5).Draw(t, "links") {
		from := rapid.IntRange(0, len(all)-1).Draw(t, "waiter")
		all[from].BlockedBy = append(all[from].BlockedBy, all[rapid.IntRange(0, len(all)-1).Draw(t, "blocker")].ID)
	}
	fill(nil, roots)
	return roots, all
}

func count(tasks []*Task, match func(*Task) bool) int {
	return len(slices.DeleteFunc(slices.Clone(tasks), func(t *Task) bool { return !match(t) }))
}

// naiveReady works out Rex's rule afresh for each task.
func naiveReady(all []*Task) []*Task {
	ready := slices.DeleteFunc(slices.Clone(all), func(t *Task) bool {
		for up := t; up != nil; up = up.Parent {
			if slices.Contains([]Status{Blocked, Cancelled, Deleted}, up.Status) ||
				count(all, func(b *Task) bool { return slices.Contains(up.BlockedBy, b.ID) && b.Status != Completed }) > 0 {
				return true
			}
		}
		return t.Level == LevelFeature || t.Status == Completed || t.Status == Deferred ||
			count(t.Children, func(c *Task) bool { return c.Status != Completed }) > 0
	})
	key := func(t *Task) []float64 {
		rank := func(t *Task) float64 { return float64(slices.Index(Priorities(), t.Priority)) }
		score, best, share := float64(len(t.Requirements)), 2.0, 0.0
		if t.Parent != nil {
			best = 3
			if n := count(t.Parent.Children, func(s *Task) bool { return s.Status != Deleted }); n > 1 {
				share = float64(count(t.Parent.Children, func(s *Task) bool { return s.Status == Completed || s.Status == Deferred })) / float64(n)
			}
		}
		for up := t.Parent; up != nil; up = up.Parent {
			score, best = score+float64(len(up.Requirements)), min(best, rank(up))
		}
		dependants := count(all, func(d *Task) bool { return slices.Contains(d.BlockedBy, t.ID) })
		return []float64{float64(slices.Index([]Status{Failing, InProgress, Pending}, t.Status)), rank(t), -score, best, -share, -float64(dependants)}
	}
	slices.SortStableFunc(ready, func(a, b *Task) int {
		return cmp.Or(slices.Compare(key(a), key(b)), strings.Compare(a.Title, b.Title))
	})
	return ready
}

func TestOrderAgreesWithNaiveModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		roots, all := drawTasks(t)
		if got, want := idsOf(viewOf(t, &Contents{Roots: roots}).Ready(Filter{})), idsOf(naiveReady(all)); got != want {
			t.Fatalf("ready: %q, want %q", got, want)
		}
	})
}

func TestBlockersGoFirstAndNothingIsPickedTwice(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		roots, all := drawTasks(t)
		for {
			next := viewOf(t, &Contents{Roots: roots}).Next(Filter{})
			if next == nil {
				break
			}
			if next.Status == Completed {
				t.Fatalf("picked %s, which is completed", next.ID)
			}
			for _, other := range all {
				if slices.Contains(next.BlockedBy, other.ID) && other.Status != Completed {
					t.Fatalf("picked %s before its blocker %s", next.ID, other.ID)
				}
			}
			next.Status = Completed
		}
		if left := naiveReady(all); len(left) > 0 {
			t.Fatalf("stopped with %s ready", idsOf(left))
		}
	})
}

// In a backlog of pending tasks, only a cycle can keep some from ever running.
func TestEveryDeadlockIsReported(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		roots, all := drawTasks(t)
		for _, task := range all {
			task.Status, task.Level = Pending, LevelTask
		}
		problems := viewOf(t, &Contents{Roots: roots}).Problems()
		for ready := naiveReady(all); len(ready) > 0; ready = naiveReady(all) {
			ready[0].Status = Completed
		}
		if left := count(all, func(t *Task) bool { return t.Status == Pending }); (left > 0) != (len(problems) > 0) {
			t.Fatalf("%d tasks can never run; problems: %v", left, problems)
		}
	})
}

func BenchmarkNext(b *testing.B) {
	tasks := make([]*Task, 10_000)
	for i := range tasks {
		tasks[i] = &Task{ID: core.ItemID(fmt.Sprint("t", i))}
	}
	roots := []*Task{epic("e", tasks...)}
	fill(nil, roots)
	backlog := &Backlog{Claims: NoClaims{}}
	for b.Loop() {
		backlog.Store = fixedStore{contents: &Contents{Roots: roots}} // as after a completion
		if v, err := backlog.View(); err != nil || v.Next(Filter{}) == nil {
			b.Fatal("no task", err)
		}
	}
}
