package agenttest

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"hench/internal/agent"
	"hench/internal/core"
	"hench/internal/transcript"
)

// Result is the result that Conformance.Success must end with.
const Result = `{"success":true,"summary":"done","key_changes_made":[],"key_learnings":[]}`

// Bait is text for the model to say. An adapter that classifies a failure by it
// has mistaken the model's words for the provider's.
const Bait = "Usage limit reached. HTTP 429. Invalid API key. The server is overloaded."

// Scene returns an agent that is set up for one test case. It may change the
// request, whose Runner starts real processes. The suite closes an agent that
// is an io.Closer.
type Scene func(t *testing.T, req *agent.Request) agent.Agent

// Conformance is the test suite that every adapter must pass. Each Scene sets
// up one case for the adapter.
type Conformance struct {
	// Success calls a tool or says something, and ends with Result, having used Usage.
	// It should report each figure as often as the real agent does.
	Success Scene
	Usage   core.Usage
	// Failure has the model say Bait, and then fails for no reason of the provider's.
	Failure Scene
	// Limit meets a usage limit that ends at Reset, which is zero if the agent does not tell.
	// It is nil for an agent that has no way to report one.
	Limit Scene
	Reset time.Time
	// Permanent meets an error that needs a person, such as a bad key.
	Permanent Scene
	// Hang says something or calls a tool, and then never ends.
	Hang Scene
}

// Run runs each case as a subtest.
func (c Conformance) Run(t *testing.T) {
	t.Run("success", c.succeeds)
	t.Run("usage counted once", c.countsOnce)
	t.Run("failure", c.fails)
	t.Run("limit", c.meetsLimit)
	t.Run("permanent error", c.stopsForGood)
	t.Run("cancellation", c.isCancelled)
}

func (c Conformance) succeeds(t *testing.T) {
	p := play(t.Context(), t, c.Success, nil)
	if p.err != nil || !p.reply.Result.Success || p.reply.Result.Summary != "done" {
		t.Fatalf("got %+v, %v", p.reply, p.err)
	}
	if !slices.ContainsFunc(p.events, isActivity) {
		t.Errorf("no text or tool call among %+v", p.events)
	}
	if p.transcript.Len() == 0 {
		t.Error("the transcript is empty")
	}
	// `hench show` must find in the transcript what the adapter has found in the stream.
	shown := map[transcript.Kind]bool{}
	if err := transcript.Read(bytes.NewReader(p.transcript.Bytes()), transcript.Events, func(e transcript.Entry) { shown[e.Kind] = true }); err != nil {
		t.Fatal(err)
	}
	for _, e := range p.events {
		if e.Kind == agent.ToolCall && !shown[transcript.Call] || e.Kind == agent.Text && !shown[transcript.Message] {
			t.Errorf("no rule of package transcript finds %+v in:\n%s", e, &p.transcript)
		}
	}
}

func (c Conformance) countsOnce(t *testing.T) {
	p := play(t.Context(), t, c.Success, nil)
	if p.reply.Usage != c.Usage {
		t.Errorf("usage is %+v, want %+v", p.reply.Usage, c.Usage)
	}
	spent := slices.DeleteFunc(p.events, isActivity)
	for i, e := range spent {
		spent[i].Model = ""
		if e.Usage.Tokens.Total() > c.Usage.Tokens.Total() {
			t.Errorf("a running total of %+v is above the whole", e.Usage)
		}
	}
	if c.Usage.Tokens.Total() > 0 && !slices.Contains(spent[max(0, len(spent)-1):], agent.Event{Kind: agent.Spent, Usage: c.Usage, Final: true}) {
		t.Errorf("the last of %+v is not the whole, marked Final", spent)
	}
}

func (c Conformance) fails(t *testing.T) {
	p := play(t.Context(), t, c.Failure, nil)
	if _, sorted := errors.AsType[*agent.Error](p.err); p.err == nil || sorted {
		t.Errorf("got %#v, want an ordinary failure", p.err)
	}
	if !p.reply.Heard {
		t.Error("the reply does not show that the model spoke")
	}
}

func (c Conformance) meetsLimit(t *testing.T) {
	if c.Limit == nil {
		t.Skip("the agent has no way to report a limit")
	}
	if e := play(t.Context(), t, c.Limit, nil).sorted(t, agent.Limit); !e.Reset.Equal(c.Reset) {
		t.Errorf("the limit ends at %v, want %v", e.Reset, c.Reset)
	}
}

func (c Conformance) stopsForGood(t *testing.T) {
	if e := play(t.Context(), t, c.Permanent, nil).sorted(t, agent.Permanent); e.Fix == "" {
		t.Errorf("%q comes with no way forward", e.Message)
	}
}

func (c Conformance) isCancelled(t *testing.T) {
	ctx, cancel := context.WithCancelCause(t.Context())
	defer cancel(nil)
	stopped := errors.New("stopped by the test")

	p := play(ctx, t, c.Hang, func() { cancel(stopped) })

	if !errors.Is(p.err, stopped) {
		t.Errorf("got %v, want the context's cause", p.err)
	}
	if !p.reply.Usage.TokensPartial && p.reply.Usage.Tokens.Total() == 0 {
		t.Error("a call that was cut short claims to have used nothing")
	}
}

// sceneResult is what came of a Scene.
type sceneResult struct {
	reply      agent.Reply
	err        error
	events     []agent.Event
	transcript bytes.Buffer
}

func play(ctx context.Context, t *testing.T, scene Scene, onActivity func()) *sceneResult {
	t.Helper()
	p := &sceneResult{}
	req := newRequest(t)
	req.Transcript = &p.transcript
	req.OnEvent = func(e agent.Event) {
		p.events = append(p.events, e)
		if onActivity != nil && isActivity(e) {
			onActivity()
		}
	}
	a := scene(t, &req)
	p.reply, p.err = agent.Run(ctx, a, req)
	if closer, ok := a.(io.Closer); ok {
		if err := closer.Close(); err != nil {
			t.Errorf("close: %v", err)
		}
	}
	return p
}

func (p *sceneResult) sorted(t *testing.T, class agent.Class) *agent.Error {
	t.Helper()
	e, ok := errors.AsType[*agent.Error](p.err)
	if !ok || e.Class != class || strings.TrimSpace(e.Message) == "" {
		t.Fatalf("got %#v, want an error of class %d\n%s", p.err, class, &p.transcript)
	}
	return e
}

func isActivity(e agent.Event) bool { return e.Kind != agent.Spent }
