package relay

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"hench/internal/backlog"
	"hench/internal/backlog/rex"
	"hench/internal/backlog/taskfile"
	"hench/internal/core"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func isRefusal(err error) bool {
	_, ok := errors.AsType[*backlog.RequestError](err)
	return ok
}

func rexStore(t *testing.T, root string) backlog.Store {
	t.Helper()
	_, err := rex.Init(root, ".rex", "shop")
	check(t, err)
	store, err := rex.Open(root, ".rex")
	check(t, err)
	return store
}

func checklist(t *testing.T, root string) backlog.Store {
	t.Helper()
	check(t, os.WriteFile(filepath.Join(root, "TODO.md"), []byte("- [ ] First\n"), 0o644))
	store, err := taskfile.Open(taskfile.Project{Root: root, Repo: root, State: t.TempDir()}, "TODO.md")
	check(t, err)
	return store
}

// fixture is a run's backlog, and an agent's, which has no store that it could write.
type fixture struct {
	run, agent *backlog.Backlog
	server     *Server
}

func newFixture(t *testing.T, open func(*testing.T, string) backlog.Store) *fixture {
	t.Helper()
	root := t.TempDir()
	f := &fixture{}
	f.run = &backlog.Backlog{Store: open(t, root), Claims: rex.OpenClaims(t.TempDir(), root)}
	var mu sync.Mutex
	f.server = serve(t, Options{With: func(_ context.Context, use func(*backlog.Backlog) error) error {
		mu.Lock()
		defer mu.Unlock()
		return use(f.run)
	}})
	f.agent = &backlog.Backlog{Relay: FromEnv()}
	return f
}

// serve starts a server, and has FromEnv find it.
func serve(t *testing.T, opts Options) *Server {
	t.Helper()
	server, err := Serve(opts)
	check(t, err)
	t.Cleanup(func() { check(t, server.Close()) })
	name, value, _ := strings.Cut(server.Env()[0], "=")
	t.Setenv(name, value)
	return server
}

func (f *fixture) add(t *testing.T, task backlog.Task) core.ItemID {
	t.Helper()
	id, err := f.run.Add("", task)
	check(t, err)
	return id
}

// assign has the run take a task, and makes the fixture's agent that task's.
func (f *fixture) assign(t *testing.T, id core.ItemID) {
	t.Helper()
	check(t, f.run.Claims.Take(id))
	t.Setenv(backlog.TaskVariable, string(id))
	f.agent.Relay = FromEnv()
}

func (f *fixture) stored(t *testing.T, id core.ItemID) *backlog.Task {
	t.Helper()
	_, task, err := f.run.Find(string(id))
	check(t, err)
	return task
}

func TestWritesReachTheRun(t *testing.T) {
	for name, open := range map[string]func(*testing.T, string) backlog.Store{"rex": rexStore, "checklist": checklist} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, open)
			id := f.add(t, backlog.Task{Title: "Reject coupons"})

			f.assign(t, id)
			claim, err := f.agent.Claim(string(id))
			if want := (backlog.ClaimResult{ID: id, Title: "Reject coupons", Claimed: true}); err != nil || claim != want {
				t.Errorf("Claim = %+v, %v", claim, err)
			}
			if claim, err := f.agent.Unclaim(string(id)); !isRefusal(err) {
				t.Errorf("Unclaim = %+v, %v", claim, err)
			}

			own := backlog.AgentTask{Backlog: f.agent, ID: id}
			_, err = own.SetStatus("completed", "code-change", "did it")
			check(t, err)
			claims, err := f.run.Claims.Live()
			check(t, err)
			if hold := claims[id].Hold; hold == nil || hold.ResolutionDetail != "did it" || f.stored(t, id).Status != backlog.Pending {
				t.Errorf("the completion is not held: %+v", claims[id])
			}

			check(t, own.Log("decision", "kept it"))
			log, err := f.run.Store.ReadLog()
			check(t, err)
			if last := log[len(log)-1]; last.Event != "decision" || last.Detail != "kept it" || last.ItemID != id {
				t.Errorf("the log ends with %+v", last)
			}
		})
	}
}

func TestUpdateTellsEmptyFromLeftOut(t *testing.T) {
	f := newFixture(t, rexStore)
	blocker := f.add(t, backlog.Task{Title: "Blocker"})
	id := f.add(t, backlog.Task{
		Title: "Task", Description: "Why", Priority: backlog.High,
		Tags: []string{"web"}, Criteria: []string{"works"}, BlockedBy: []core.ItemID{blocker},
	})

	f.assign(t, id)
	_, err := f.agent.Update(backlog.UpdateRequest{Ref: string(id), Change: backlog.Change{Title: new("Renamed")}})
	check(t, err)
	got := f.stored(t, id)
	if text := fmt.Sprintln(got.Title, got.Description, got.Priority, got.Tags, got.Criteria, len(got.BlockedBy)); text != "Renamed Why high [web] [works] 1\n" {
		t.Errorf("after a new title: %s", text)
	}

	_, err = f.agent.Update(backlog.UpdateRequest{Ref: string(id), Change: backlog.Change{
		Description: new(""), Tags: new([]string), Criteria: &[]string{}, BlockedBy: new([]core.ItemID),
	}})
	check(t, err)
	if got := f.stored(t, id); len(got.Description)+len(got.Tags)+len(got.Criteria)+len(got.BlockedBy) > 0 {
		t.Errorf("after clearing: %+v", got)
	}
}

func TestEveryClientIsAnAgent(t *testing.T) {
	f := newFixture(t, rexStore)
	id := string(f.add(t, backlog.Task{Title: "Task"}))
	f.assign(t, core.ItemID(id))
	other := string(f.add(t, backlog.Task{Title: "Another"}))
	_, claimed := f.agent.Claim(other)
	_, released := f.agent.Unclaim(other)
	update := func(change backlog.Change) error {
		_, err := f.agent.Update(backlog.UpdateRequest{Ref: id, Change: change, Force: true, ByAgent: false})
		return err
	}
	block := json.RawMessage(`{"skipTestGate":true}`)
	_, note := f.agent.Note(id, backlog.LogEntry{Event: "status_changed"}, false)
	_, addBlock := f.agent.Add("", backlog.Task{Title: "Other", Run: block})
	_, sentBlock := call[backlog.Updated](t.Context(), FromEnv(), request{Operation: opUpdate, Ref: id, Change: backlog.Change{Run: &block}})
	_, imported := f.agent.Import(nil)
	_, _, plan := f.agent.AddProposal("", backlog.Task{Title: "Plan"}, nil)
	for name, err := range map[string]error{
		"claim another":      claimed,
		"release another":    released,
		"delete":             update(backlog.Change{Status: new(backlog.Deleted)}),
		"remove a run block": update(backlog.Change{Run: new(json.RawMessage)}),
		"large request":      update(backlog.Change{Description: new(strings.Repeat("x", maxRequestBytes))}),
		"add a run block":    addBlock,
		"send a run block":   sentBlock,
		"log a change":       note,
		"import":             imported,
		"save a plan":        plan,
	} {
		if !isRefusal(err) {
			t.Errorf("%s: got %v, want a refusal", name, err)
		}
	}
	if got := f.stored(t, core.ItemID(id)); got.Status != backlog.Pending || got.Run != nil {
		t.Errorf("the task changed: %+v", got)
	}
}

func TestErrorsKeepTheirTypes(t *testing.T) {
	f := newFixture(t, rexStore)
	_, want := f.run.Claim("nothing")
	_, err := f.agent.Claim("nothing")
	if !isRefusal(err) || !errors.Is(err, backlog.ErrNoTask) || errors.Is(err, backlog.ErrClaimed) || err.Error() != want.Error() {
		t.Errorf("unknown task: got %v, want %v", err, want)
	}

	err = failureOf(fmt.Errorf("claim a task: %w", backlog.ErrClaimed)).restore()
	if isRefusal(err) || !errors.Is(err, backlog.ErrClaimed) || errors.Is(err, backlog.ErrNoTask) {
		t.Errorf("another worktree's task: %v", err)
	}
}

func TestClientsWriteAtOnce(t *testing.T) {
	f := newFixture(t, rexStore)
	ids := make([]core.ItemID, 8)
	var clients sync.WaitGroup
	for i := range ids {
		clients.Go(func() {
			var err error
			if ids[i], err = FromEnv().Add("", backlog.Task{Title: fmt.Sprint("Task ", i)}); err != nil {
				t.Error(err)
			}
		})
	}
	clients.Wait()
	for i, id := range ids {
		if got := f.stored(t, id).Title; got != fmt.Sprint("Task ", i) {
			t.Errorf("client %d got the id of %q", i, got)
		}
	}
}

func TestServerSurvivesBadRequests(t *testing.T) {
	f := newFixture(t, rexStore)
	large := `{"Ref":"` + strings.Repeat("x", maxRequestBytes)
	for text, want := range map[string]string{
		"nonsense":              "read request",
		`{"Operation":"prune"}`: `does not know the operation "prune"`,
		large[:maxRequestBytes]: "larger than 1 MB",
	} {
		conn, err := new(net.Dialer).DialContext(t.Context(), "unix", f.server.socket)
		check(t, err)
		_, err = conn.Write([]byte(text))
		check(t, err)
		var resp response[any]
		check(t, json.NewDecoder(conn).Decode(&resp))
		check(t, conn.Close())
		if resp.Failure == nil || !strings.Contains(resp.Failure.Message, want) {
			t.Errorf("got %+v, want %q", resp, want)
		}
	}
	_, err := f.agent.Add("", backlog.Task{Title: "Still served"})
	check(t, err)
}

func TestLocate(t *testing.T) {
	want := Location{Project: "/shop", Slots: "/slots", Files: "/copy", Tasks: "TODO.md", Ledger: "/ledger"}
	serve(t, Options{Locate: func(context.Context) (Location, error) { return want, nil }})
	if got, err := FromEnv().Locate(t.Context()); err != nil || got != want {
		t.Errorf("Locate = %+v, %v", got, err)
	}
}

func TestCloseEndsWaitingAndLaterClients(t *testing.T) {
	waiting := make(chan struct{})
	server := serve(t, Options{With: func(ctx context.Context, _ func(*backlog.Backlog) error) error {
		close(waiting)
		<-ctx.Done()
		return ctx.Err()
	}})
	result := make(chan error)
	claim := func() {
		_, err := FromEnv().Claim("a")
		result <- err
	}
	go claim()
	<-waiting
	check(t, server.Close())
	go claim()
	if errs := []error{<-result, <-result}; slices.ContainsFunc(errs, func(err error) bool { return !errors.Is(err, ErrRunEnded) }) {
		t.Errorf("got %v, want ErrRunEnded twice", errs)
	}
	if _, err := os.Stat(filepath.Dir(server.socket)); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the socket's folder stays: %v", err)
	}
}

func TestSocketIsPrivateUnderALongTemporaryFolder(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has neither TMPDIR nor modes")
	}
	long := filepath.Join(t.TempDir(), strings.Repeat("long", 30))
	check(t, os.Mkdir(long, 0o777))
	t.Setenv("TMPDIR", long)
	server := serve(t, Options{})
	info, err := os.Stat(filepath.Dir(server.socket))
	check(t, err)
	if len(server.socket) > maxSocketPath || info.Mode().Perm() != 0o700 {
		t.Errorf("the socket is %q, in a folder of mode %v", server.socket, info.Mode())
	}
}

func TestNoClientOutsideARun(t *testing.T) {
	t.Setenv(Variable, "")
	if client := FromEnv(); client != nil {
		t.Errorf("FromEnv = %+v", client)
	}
}
