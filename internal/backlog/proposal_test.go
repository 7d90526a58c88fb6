package backlog_test

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"testing"

	"hench/internal/agent"
	"hench/internal/backlog"
	"hench/internal/backlog/rex"
	"hench/internal/core"
)

func checkAnswer(tasks string) ([]core.ProposedTask, []string) {
	result := agent.Schema{Proposal: true}.Parse([]byte(`{"tasks":` + tasks + `}`))
	if result == nil {
		return nil, []string{"no result"}
	}
	return backlog.CheckProposal(result.Tasks)
}

func TestCheckProposal(t *testing.T) {
	for tasks, want := range map[string]string{
		`[{"title":"B","depends_on":["x","X"]},{"title":"A","key":"x"}]`: "A B<1",
		`[{"title":"B","dependencies":"a"},"A"]`:                         "A B<1",
		`["A",{"title":"B","depends_on":[1]}]`:                           "A B<1",
		`["A","B",{"title":"C","depends_on":[0,1]}]`:                     "A B C<1<2",
		`[{"id":7,"title":"A"},{"title":"B","depends_on":[7]}]`:          "A B<1",
		`"[{\"title\":\"A\"}]"`:                                          "A",

		`[]`:                                     "there is no task",
		`[` + strings.Repeat(`"A",`, 200) + `1]`: "there are more than 200 tasks",
		`[{"title":" "}]`:                        `task 1 ("") has no title`,
		`["A"," a"]`:                             `task 2 ("a") has the same title as task 1`,
		`[{"title":"A","key":"k"},{"title":"B","key":"k"}]`:               `task 2 ("B") has the same key as task 1`,
		`[{"title":"A","depends_on":[2]}]`:                                `task 1 ("A") depends on "2", which is no task of the plan`,
		`[{"title":"A","priority":"now"}]`:                                `task 1 ("A") has the priority "now", which is not one of [critical high medium low]`,
		`[{"title":"A","depends_on":[2]},{"title":"B","depends_on":[1]}]`: `task 1 ("A") is in a cycle of dependencies: 1 → 2 → 1`,
	} {
		ordered, got := checkAnswer(tasks)
		for _, task := range ordered {
			got = append(got, strings.Join(append([]string{task.Title}, task.DependsOn...), "<"))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%.80s gave %q, want %s", tasks, got, want)
		}
	}
}

func FuzzCheckProposal(f *testing.F) {
	f.Add(`[{"title":"B","depends_on":["x",0]},{"title":"A","key":"x","criteria":["c"]}]`)
	f.Add(`["A",{"title":"B","depends_on":["#1"],"tier":"light"}]`)
	f.Fuzz(func(t *testing.T, tasks string) {
		ordered, _ := checkAnswer(tasks)
		for i, task := range ordered {
			for _, key := range task.DependsOn {
				if n, _ := strconv.Atoi(key); n < 1 || n > i {
					t.Errorf("task %d depends on %q", i+1, key)
				}
			}
		}
		if again, faults := backlog.CheckProposal(ordered); len(again) != len(ordered) {
			t.Errorf("a checked plan has the faults %q", faults)
		}
	})
}

// fullStore runs out of room before the last new task.
type fullStore struct{ *rex.Store }

func (s fullStore) AddAll(batches []backlog.Batch) error {
	batch := batches[0]
	if batch.Parent == "" {
		epic := *batch.Tasks[0]
		epic.Children, batch.Tasks = epic.Children[:len(epic.Children)-1], []*backlog.Task{&epic}
	} else {
		batch.Tasks = batch.Tasks[:len(batch.Tasks)-1]
	}
	return errors.Join(s.Store.AddAll([]backlog.Batch{batch}), errors.New("no space left"))
}

func TestProposalIsSavedWholeOrNotAtAll(t *testing.T) {
	root := t.TempDir()
	_, initErr := rex.Init(root, ".rex", "shop")
	store, err := rex.Open(root, ".rex")
	if err = errors.Join(initErr, err); err != nil {
		t.Fatal(err)
	}
	if _, _, err := store.Add("", backlog.Task{ID: "done", Title: "Done", Level: backlog.LevelEpic, Status: backlog.Completed}); err != nil {
		t.Fatal(err)
	}
	b := &backlog.Backlog{Store: fullStore{store}, Claims: backlog.NoClaims{}}
	tasks, _ := checkAnswer(`["First",{"title":"Second","depends_on":[1]},"Last"]`)
	for _, parent := range []string{"", "done"} {
		if _, _, err := b.AddProposal(parent, backlog.Task{Title: "Plan"}, tasks); err == nil || !strings.HasSuffix(err.Error(), "no space left") {
			t.Fatalf("under %q: %v", parent, err)
		}
		contents, err := store.Load()
		if err != nil || slices.ContainsFunc(contents.Roots, func(t *backlog.Task) bool { return t.Status != backlog.Completed || len(t.Children) > 0 }) {
			t.Errorf("under %q, a part of the plan is left: %v", parent, err)
		}
	}
}
