package mcpserver

import (
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"hench/internal/backlog"
	"hench/internal/backlog/rex"
	"hench/internal/core"
)

// newProject returns a way to open a backlog of the tasks a and b, as a worktree of the given name sees it.
func newProject(t *testing.T) (open func(worktree string) *backlog.Backlog) {
	root := t.TempDir()
	if _, err := rex.Init(root, ".rex", "shop"); err != nil {
		t.Fatal(err)
	}
	open = func(worktree string) *backlog.Backlog {
		store, err := rex.Open(root, ".rex")
		if err != nil {
			t.Fatal(err)
		}
		return &backlog.Backlog{Store: store, Claims: rex.OpenClaims(filepath.Join(root, ".git"), worktree)}
	}
	for _, task := range []backlog.Task{{ID: "a", Title: "Do a", Tags: []string{"api"}}, {ID: "b", Title: "Do b", BlockedBy: []core.ItemID{"a"}}} {
		if _, err := open("here").Add("", task); err != nil {
			t.Fatal(err)
		}
	}
	return open
}

type client struct {
	t       *testing.T
	session *mcp.ClientSession
}

func connect(t *testing.T, b *backlog.Backlog, inRun bool) client {
	serverIn, clientOut := io.Pipe()
	clientIn, serverOut := io.Pipe()
	served := make(chan struct{})
	go func() {
		defer close(served)
		_ = Serve(t.Context(), Options{Open: func(Use) (*backlog.Backlog, error) { return b, nil }, InRun: inRun}, serverIn, serverOut)
	}()
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), &mcp.IOTransport{Reader: clientIn, Writer: clientOut}, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { session.Close(); <-served })
	return client{t, session}
}

func (c client) call(tool, arguments string) (text string, failed bool) {
	c.t.Helper()
	result, err := c.session.CallTool(c.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
	if err != nil || len(result.Content) != 1 {
		c.t.Errorf("%s: %v, %+v", tool, err, result)
		return "", true
	}
	return result.Content[0].(*mcp.TextContent).Text, result.IsError
}

// want compares the value at a gjson path of a tool's answer.
func (c client) want(tool, arguments, path, want string) {
	c.t.Helper()
	if text, failed := c.call(tool, arguments); failed || gjson.Get(text, path).String() != want {
		c.t.Errorf("%s %s answered %s, want %s at %s", tool, arguments, text, want, path)
	}
}

func (c client) refused(tool, arguments, words string) {
	c.t.Helper()
	if text, failed := c.call(tool, arguments); !failed || !strings.Contains(text, words) {
		c.t.Errorf("%s %s answered %s, want an error with %q", tool, arguments, text, words)
	}
}

func TestReadingAndCompleting(t *testing.T) {
	open := newProject(t)
	c := connect(t, open("here"), false)
	c.want("get_next_task", `{}`, "[item.id,parentChain.0.title]", `["a","Backlog"]`)
	c.want("get_next_task", `{"tags":["ui"]}`, "next|@ugly", "")
	c.want("get_item", `{"id":"b"}`, "whyNotReady", `is blocked by "Do a"`)
	c.refused("get_item", `{"id":"z"}`, "no such task")
	c.want("health", `{}`, "[healthy,ready]", "[true,1]")
	c.want("get_capabilities", `{}`, "tools.#", "11")

	c.want("update_task_status", `{"id":"a","status":"completed"}`, "[previousStatus,newStatus]", `["pending","completed"]`)
	c.want("get_prd_status", `{}`, "[overall.total,epics.0.stats.completed]", "[2,1]")
	c.refused("update_task_status", `{"id":"a","status":"pending"}`, "cannot go from completed")
	c.refused("update_task_status", `{"id":"a","status":"done"}`, "status")
	c.want("update_task_status", `{"id":"b","status":"completed"}`, "autoCompleted.#", "1")

	if _, _, err := open("here").Store.Add("a", backlog.Task{ID: "c", Title: "Do c", Level: backlog.LevelSubtask, BlockedBy: []core.ItemID{"gone"}}); err != nil {
		t.Fatal(err)
	}
	c.want("health", `{}`, "[healthy,problems.#]", "[false,1]")

	c.want("append_log", `{"event":"decision","itemId":"c","detail":"Keep it."}`, "itemId", "c")
	for uri, want := range map[string]string{"rex://log": "Keep it.", "rex://prd": `"title":"Do c"`, "rex://workflow": "no workflow"} {
		if read, err := c.session.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: uri}); err != nil || !strings.Contains(read.Contents[0].Text, want) {
			t.Errorf("%s: %v, %+v", uri, err, read)
		}
	}
}

func TestEditing(t *testing.T) {
	c := connect(t, newProject(t)("here"), false)
	c.want("add_item", `{"title":"Part","level":"subtask","parentId":"a","source":"chat","run":{"tier":"light"}}`,
		"[parentId,run.tier,notStored.0]", `["a","light","source"]`)
	c.refused("add_item", `{"title":"Part","run":{"model":"opus"}}`, "run.model is not a setting")
	c.refused("add_item", `{"title":"Part","colour":"red"}`, "colour")

	c.want("edit_item", `{"id":"a","run":{"review":false,"tokenBudget":9007199254740991}}`, "run", `{"review":false,"tokenBudget":9007199254740991}`)
	c.refused("edit_item", `{"id":"a","title":"Lost","run":{"review":"true"}}`, "run.review must be")
	c.want("edit_item", `{"id":"a","tags":[]}`, "[title,tags,run.review]", `["Do a",false]`)
	c.want("edit_item", `{"id":"a","run":null}`, "run", "")
	c.refused("edit_item", `{"id":"a","blockedBy":["b"]}`, "cycle")
	c.refused("edit_item", `{"id":"a","level":"epic"}`, "cannot be changed")
	c.refused("edit_item", `{"id":"a"}`, "nothing to change")
}

func TestClaims(t *testing.T) {
	open := newProject(t)
	here, there := connect(t, open("here"), false), connect(t, open("there"), false)
	here.want("claim_task", `{"id":"a"}`, "claimed", "true")
	there.want("get_next_task", `{}`, "message", "No task is ready.")
	there.refused("claim_task", `{"id":"a"}`, "claimed")
	there.refused("release_task", `{"id":"a"}`, "release it there")
	here.want("release_task", `{"id":"a"}`, "released", "true")
	here.want("release_task", `{"id":"a"}`, "released", "false")
	there.want("get_next_task", `{}`, "item.id", "a")
}

func TestAgentInARun(t *testing.T) {
	b := newProject(t)("here")
	if err := b.Claims.Take("a"); err != nil {
		t.Fatal(err)
	}
	c := connect(t, b, true)
	c.want("update_task_status", `{"id":"a","status":"completed","force":true}`, "[newStatus,completionHeld]", `["in_progress",true]`)
	c.refused("update_task_status", `{"id":"b","status":"completed","force":true}`, "only its own task")
	c.refused("update_task_status", `{"id":"b","status":"deleted"}`, "cannot delete")
	c.refused("edit_item", `{"id":"b","run":null}`, "cannot change the settings")
	c.refused("add_item", `{"title":"Easy","run":{"skipTestGate":true}}`, "cannot change the settings")
	c.refused("append_log", `{"event":"status_changed","itemId":"b"}`, "name of a change")
	c.refused("release_task", `{"id":"a"}`, "a run is working")
	c.want("add_item", `{"title":"Follow up"}`, "status", "pending")
	c.want("get_prd_status", `{}`, "[overall.total,overall.completed]", "[3,0]")
}

func TestCallsAtOnce(t *testing.T) {
	open := newProject(t)
	clients := []client{connect(t, open("here"), false), connect(t, open("here"), false)}
	var calls sync.WaitGroup
	for i := range 20 {
		calls.Go(func() { clients[i%2].want("add_item", fmt.Sprintf(`{"title":"Task %d"}`, i), "status", "pending") })
	}
	calls.Wait()
	clients[0].want("get_prd_status", `{}`, "overall.total", "22")
}
