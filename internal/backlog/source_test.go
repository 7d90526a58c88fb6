package backlog_test

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"weak"

	"hench/internal/backlog"
	"hench/internal/backlog/rex"
	"hench/internal/core"
	"hench/internal/engine"
)

// project is a Rex store on disk, with a folder that stands for git's.
type project struct {
	testing.TB
	root     string
	warnings []string
}

// newProject takes items as "path/id" and further lines of front matter. Those at the top are epics.
func newProject(t testing.TB, items ...string) *project {
	p := &project{TB: t, root: t.TempDir()}
	for _, item := range items {
		path, fields, _ := strings.Cut(item, "\n")
		level, file := "task", path+".md"
		if !strings.Contains(path, "/") {
			level, file = "epic", path+"/index.md"
		}
		if !strings.Contains(fields, "status:") {
			fields = strings.TrimSpace("status: pending\n" + fields)
		}
		id := filepath.Base(path)
		p.write(file, fmt.Sprintf("---\nid: %s\nlevel: %s\ntitle: Do %s\n%s\n---\n", id, level, id, fields))
	}
	return p
}

func (p *project) check(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

func (p *project) write(file, text string) {
	path := filepath.Join(p.root, ".rex/prd_tree", file)
	p.check(os.MkdirAll(filepath.Dir(path), 0o777))
	p.check(os.WriteFile(path, []byte(text), 0o666))
}

func (p *project) files() map[string]string {
	files := map[string]string{}
	p.check(fs.WalkDir(os.DirFS(p.root), ".", func(path string, _ fs.DirEntry, err error) error {
		data, _ := os.ReadFile(filepath.Join(p.root, path))
		files[path] = string(data)
		return err
	}))
	return files
}

func (p *project) claims(worktree string) backlog.Claims {
	return rex.OpenClaims(filepath.Join(p.root, ".git"), worktree)
}

func (p *project) open() *backlog.Backlog {
	store, err := rex.Open(p.root, ".rex")
	p.check(err)
	return &backlog.Backlog{Store: store, Claims: p.claims(p.root), Ledger: backlog.Ledger{Dir: filepath.Join(p.root, ".git/hench/tasks")}}
}

func (p *project) source(opts backlog.Options) *backlog.Source {
	p.Helper()
	opts.Warn = func(text string) { p.warnings = append(p.warnings, text) }
	s, err := backlog.NewSource(p.open(), opts)
	p.check(err)
	return s
}

func (p *project) wantStatus(id string, want backlog.Status) {
	p.Helper()
	v, err := p.open().View()
	p.check(err)
	task, err := v.Find(id)
	p.check(err)
	if task.Status != want {
		p.Errorf("%s is %s, want %s", id, task.Status, want)
	}
}

func (p *project) wantIn(text string, parts ...string) {
	p.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			p.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

// next selects a task, which is released when the test ends.
func (p *project) next(s *backlog.Source) *engine.Attempt {
	p.Helper()
	selection, err := s.Next(p.Context(), nil)
	p.check(err)
	if selection == nil {
		return nil
	}
	p.Cleanup(func() { p.check(s.Release(p.Context(), selection.Item.ID, engine.ReleaseInfo{})) })
	return &engine.Attempt{Item: selection.Item, Started: time.Now()}
}

// attempt assigns a task, lets agent act, and inspects what it did.
func (p *project) attempt(s *backlog.Source, a *engine.Attempt, agent func()) (prompt string, hold *core.Hold) {
	p.Helper()
	a.ID += "x"
	assignment, err := s.Assign(p.Context(), *a)
	p.check(err)
	agent()
	inspection, err := s.Inspect(p.Context(), *a)
	p.check(err)
	return assignment.Prompt, inspection.Hold
}

// landAll works as an engine whose every attempt lands, and returns the ids in order.
func (p *project) landAll(s *backlog.Source) string {
	p.Helper()
	var ids []string
	for a := p.next(s); a != nil; a = p.next(s) {
		p.attempt(s, a, func() {})
		s.Message(p.Context(), *a)
		p.check(s.Complete(p.Context(), *a))
		a.Outcome = core.Landed
		p.check(s.Record(p.Context(), *a))
		p.check(s.Release(p.Context(), a.Item.ID, engine.ReleaseInfo{}))
		ids = append(ids, string(a.Item.ID))
	}
	return strings.Join(ids, " ")
}

func TestSourceSelects(t *testing.T) {
	for _, tt := range []struct {
		opts backlog.Options
		want string
	}{
		{backlog.Options{}, "a c b d"},
		{backlog.Options{EpicByEpic: true}, "a b c d"},
		{backlog.Options{Epic: "DO E2"}, "c"},
		{backlog.Options{Tags: []string{"web", "api"}}, "b"},
		{backlog.Options{Task: "d"}, "d a c b"},
		{backlog.Options{Task: "later", ResetDeferred: true}, "later a c b d"},
	} {
		p := newProject(t, "e1", "e1/a\npriority: critical", "e1/b\ntags: api", "e1/later\nstatus: deferred",
			"e2", "e2/c\npriority: high", "e2/d\nblockedBy: b")
		if got := p.landAll(p.source(tt.opts)); got != tt.want {
			t.Errorf("%+v: %q, want %q", tt.opts, got, tt.want)
		}
	}
}

func TestSourceRefuses(t *testing.T) {
	p := newProject(t, "e", "e/done\nstatus: completed", "e/later\nstatus: deferred", "e/theirs", "e/big")
	p.check(p.claims(t.TempDir()).Take("theirs"))
	_, err := p.open().Add("big", backlog.Task{Title: "Part"})
	p.check(err)
	for want, opts := range map[string]backlog.Options{
		"--status pending --force": {Task: "done"},
		"update later --status":    {Task: "later"},
		"claimed by the worktree":  {Task: "theirs"},
		"open subtasks":            {Task: "big"},
		"--epic e":                 {Task: "e"},
		"no such task":             {Task: "zzz"},
		`the epics are "Do e" (e)`: {Epic: "zzz"},
	} {
		_, err := backlog.NewSource(p.open(), opts)
		p.wantIn(fmt.Sprint(err), want)
	}
}

func TestFailuresLastAcrossRuns(t *testing.T) {
	for _, retry := range []backlog.Options{{Task: "a"}, {ResetDeferred: true}} {
		p := newProject(t, "e", "e/a", "e/b\nblockedBy: a")
		for run, outcome := range []core.Outcome{core.GateFailed, core.GaveUp, core.Limited, core.NoChange} {
			s := p.source(backlog.Options{})
			a := p.next(s)
			if want := []int{0, 1, 2, 2}[run]; a.Item.Failures != want {
				t.Fatalf("run %d starts with %d failures, want %d", run, a.Item.Failures, want)
			}
			a.ID, a.Outcome, a.Detail, a.Result.Learnings = fmt.Sprint(run), outcome, strings.Repeat("ok TestW\n", 500)+"FAIL TestX", []string{"the cache lies"}
			p.check(s.Record(p.Context(), *a))
			p.check(s.Record(p.Context(), *a)) // as recovery from a crash may
			p.check(s.Release(p.Context(), "a", engine.ReleaseInfo{}))
		}
		p.wantStatus("a", backlog.Pending)

		s := p.source(backlog.Options{})
		if a := p.next(s); a != nil {
			t.Fatalf("selected %s", a.Item.ID)
		}
		waiting, err := s.Waiting()
		p.check(err)
		p.wantIn(strings.Join(waiting, "\n"), "stuck after 3", "hench run --task a", `"Do b" is blocked by "Do a"`)

		s = p.source(retry)
		a := p.next(s)
		prompt, _ := p.attempt(s, a, func() {})
		p.wantIn(prompt, "the cache lies", "FAIL TestX")
		a.Outcome = core.Landed
		p.check(s.Record(p.Context(), *a))
		if left, _ := os.ReadDir(p.open().Ledger.Dir); a.Item.Failures != 0 || len(left) > 0 {
			t.Errorf("retried with %d failures, and left %v", a.Item.Failures, left)
		}
	}
}

func TestDryRunWritesNothing(t *testing.T) {
	p := newProject(t, "e", "e/a\nstatus: deferred", "e/b\nblockedBy: a")
	before := p.files()
	s := p.source(backlog.Options{DryRun: true, ResetDeferred: true, Context: "the context"})
	selection, err := s.Next(p.Context(), nil)
	p.check(err)
	assignment, err := s.Assign(p.Context(), engine.Attempt{Item: selection.Item})
	p.check(err)
	p.check(s.Release(p.Context(), "a", engine.ReleaseInfo{}))

	p.wantIn(assignment.Prompt, "Your task: Do a", "Do e (epic)", "Do b (pending)", "the context")
	if selection.Remaining != 2 || !slices.Equal(assignment.Env, []string{"HENCH_TASK_ID=a", "HENCH_TASKS="}) {
		t.Errorf("remaining %d, env %q", selection.Remaining, assignment.Env)
	}
	if after := p.files(); !maps.Equal(before, after) {
		t.Errorf("files changed: %q", after)
	}
}

func TestHeldCompletionLastsForOneAttempt(t *testing.T) {
	p := newProject(t, "e", "e/a")
	s := p.source(backlog.Options{Prefix: "app/"})
	a := p.next(s)
	ask := func() {
		change := backlog.Change{Status: new(backlog.Completed), ResolutionType: new("config-override")}
		updated, err := p.open().Update(backlog.UpdateRequest{Ref: "a", Change: change, ByAgent: true})
		if err != nil || !updated.Held {
			t.Fatalf("not held: %v", err)
		}
	}

	if _, hold := p.attempt(s, a, ask); hold == nil {
		t.Fatal("no hold")
	}
	p.wantStatus("a", backlog.Pending)
	a.Outcome = core.GateFailed
	p.check(s.Record(p.Context(), *a))
	if _, hold := p.attempt(s, a, func() {}); hold != nil {
		t.Error("the hold outlived its attempt")
	}

	p.attempt(s, a, ask)
	p.check(s.Complete(p.Context(), *a))
	p.wantStatus("e", backlog.Completed)
	p.wantIn(strings.Join(s.Paths(), " "), "app/.rex")
	p.wantIn(p.files()[".rex/prd_tree/e/a.md"], "completed", "config-override")
	p.wantIn(p.files()[".rex/execution-log.jsonl"], "completion_held", "completion_not_applied", "task_failed", "task_completed")
}

func TestTaskCompletedByHandIsWithdrawn(t *testing.T) {
	p := newProject(t, "e", "e/a")
	s := p.source(backlog.Options{})
	a := p.next(s)
	p.attempt(s, a, func() { p.write("e/a.md", "---\nid: a\nlevel: task\ntitle: Do a\nstatus: completed\n---\n") })
	found, err := s.Inspect(t.Context(), *a)
	p.check(err)
	if found.Outcome != core.Withdrawn || found.Hold != nil {
		t.Errorf("found %+v", found)
	}
	if err := s.Complete(t.Context(), *a); !errors.Is(err, engine.ErrWithdrawn) {
		t.Errorf("completing it again: %v", err)
	}
	p.check(s.Reopen(t.Context(), *a))
	p.wantStatus("a", backlog.Completed)
}

func TestSourceTakesBackItsOwnCompletion(t *testing.T) {
	p := newProject(t, "e", "e/a")
	s := p.source(backlog.Options{})
	a := p.next(s)
	p.attempt(s, a, func() {})
	p.check(s.Complete(t.Context(), *a))
	p.wantStatus("a", backlog.Completed)
	p.check(s.Reopen(t.Context(), *a))
	p.wantStatus("a", backlog.Pending)
	p.wantStatus("e", backlog.Pending)
}

func TestTaskThatGainsSubtasksStaysOpen(t *testing.T) {
	p := newProject(t, "e", "e/a")
	s := p.source(backlog.Options{})
	a := p.next(s)
	p.attempt(s, a, func() {
		_, err := p.open().Add("a", backlog.Task{Title: "The rest"})
		p.check(err)
	})
	if trailers := s.Message(p.Context(), *a).Trailers; trailers[0] != "N-DX-Item: a" {
		t.Errorf("trailers: %q", trailers)
	}
	p.check(s.Complete(p.Context(), *a))
	p.check(s.Release(p.Context(), "a", engine.ReleaseInfo{}))
	p.wantStatus("a", backlog.Pending)

	p.landAll(s)
	p.wantStatus("a", backlog.Completed)
}

func TestReopenAfterACrash(t *testing.T) {
	p := newProject(t, "e", "e/a")
	p.landAll(p.source(backlog.Options{}))
	p.wantStatus("e", backlog.Completed)

	p.check(p.open().Reopen("a"))
	p.wantStatus("a", backlog.Pending)
	p.wantStatus("e", backlog.Pending)

	before := p.files()
	p.check(p.open().Reopen("gone", "a"))
	p.check(p.open().Reopen())
	if !maps.Equal(before, p.files()) {
		t.Error("reopening what is not completed changed files")
	}
}

func TestOtherWorktreesTasksArePassedOverAndProblemsToldOnce(t *testing.T) {
	p := newProject(t, "e", "e/a", "e/b", "e/c", "e/d\nblockedBy: nobody")
	p.check(p.claims(t.TempDir()).Take("a"))
	if got := p.landAll(p.source(backlog.Options{})); got != "b c" || len(p.warnings) != 1 {
		t.Errorf("landed %q, with warnings %q", got, p.warnings)
	}
}

func TestClaimOutlastsALongWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newProject(t, "e", "e/a")
		p.next(p.source(backlog.Options{}))
		time.Sleep(5*time.Hour + time.Minute) // on synctest's clock
		claims, err := p.claims(p.root).Live()
		if err != nil || !claims["a"].Run {
			t.Errorf("claims: %v, %v", claims, err)
		}
	})
}

// BenchmarkSource reports what one task costs in a backlog of 50, with the store's reads and writes.
func BenchmarkSource(b *testing.B) {
	items := []string{"e"}
	for i := range 50 {
		items = append(items, fmt.Sprint("e/t", i))
	}
	for b.Loop() {
		b.StopTimer()
		p := newProject(b, items...)
		b.StartTimer()
		p.landAll(p.source(backlog.Options{}))
	}
	b.ReportMetric(b.Elapsed().Seconds()*1000/50/float64(b.N), "ms/task")
}

func TestATaskUnderWayKeepsNoOldReadingInMemory(t *testing.T) {
	p := newProject(t, "e", "e/a", "e/b")
	s := p.source(backlog.Options{})
	a := p.next(s)
	p.attempt(s, a, func() {})
	root := func() weak.Pointer[backlog.Task] {
		v, err := s.Backlog().View()
		p.check(err)
		return weak.Make(v.Roots()[0])
	}

	old := root()
	p.write("e/b.md", "---\nid: b\nlevel: task\ntitle: Do b\nstatus: completed\n---\n")
	if root() == old {
		t.Fatal("the backlog was not read anew")
	}
	runtime.GC()
	if old.Value() != nil {
		t.Error("the old reading is still in memory")
	}
	runtime.KeepAlive(s)
}
