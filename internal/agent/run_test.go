package agent

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"hench/internal/core"
	"hench/internal/proc"
)

const good = `{"success":true,"summary":"done"}`

// fake is an agent whose every call is a function of the request.
type fake func(Request) (Reply, error)

func (fake) Traits() Traits                                       { return Traits{} }
func (fake) Name() string                                         { return "fake" }
func (fake) Check(context.Context) error                          { return nil }
func (f fake) Call(_ context.Context, req Request) (Reply, error) { return f(req) }

func TestRunRecovers(t *testing.T) {
	type answer struct {
		text, session string
		err           error
	}
	limit := &Error{Class: Limit, Message: "spent"}
	crash := errors.New("crash")
	for name, tc := range map[string]struct {
		resume   string
		answers  []answer
		sessions string // that the calls asked for
		wantErr  string
	}{
		"result in prose":       {answers: []answer{{"So: " + good, "s", nil}}, sessions: `[""]`},
		"restated":              {answers: []answer{{"Done.", "s", nil}, {good, "s", nil}}, sessions: `["" "s"]`},
		"restated only once":    {answers: []answer{{"Done.", "s", nil}, {"Yes.", "s", nil}}, sessions: `["" "s"]`, wantErr: "no result"},
		"no session to ask":     {answers: []answer{{"Done.", "", nil}}, sessions: `[""]`, wantErr: "no result"},
		"session lost":          {resume: "old", answers: []answer{{"", "x", ErrNoSession}, {good, "s", nil}}, sessions: `["old" ""]`},
		"session lost to ask":   {answers: []answer{{"Done.", "s", nil}, {"", "", ErrNoSession}}, sessions: `["" "s"]`, wantErr: "no result"},
		"session refused":       {resume: "old", answers: []answer{{"", "old", crash}, {good, "s", nil}}, sessions: `["old" ""]`},
		"every session refused": {resume: "old", answers: []answer{{"", "old", crash}, {"", "s", crash}}, sessions: `["old" ""]`, wantErr: "crash"},
		"resumed, then failed":  {resume: "old", answers: []answer{{"Going on.", "old", crash}}, sessions: `["old"]`, wantErr: "crash"},
		"resumed into a limit":  {resume: "old", answers: []answer{{"", "old", limit}}, sessions: `["old"]`, wantErr: "spent"},
		"resumed, out of time":  {resume: "old", answers: []answer{{"", "old", proc.ErrTimeout}}, sessions: `["old"]`, wantErr: proc.ErrTimeout.Error()},
		"refused while asked":   {answers: []answer{{"Done.", "s", nil}, {"", "s", crash}}, sessions: `["" "s"]`, wantErr: "no result"},
		"limit while restating": {answers: []answer{{"Done.", "s", nil}, {"", "", limit}}, sessions: `["" "s"]`, wantErr: "spent"},
		"failed with a result":  {answers: []answer{{good, "s", limit}}, sessions: `[""]`, wantErr: "spent"},
	} {
		t.Run(name, func(t *testing.T) {
			var sessions []string
			var spent core.Usage
			each := core.Usage{Tokens: core.Tokens{Input: 10}, CostUSD: 1}
			a := fake(func(req Request) (Reply, error) {
				next := tc.answers[len(sessions)]
				sessions = append(sessions, req.Session)
				req.OnEvent(Event{Kind: Spent, Usage: each})
				return Reply{Text: next.text, Session: next.session, Usage: each}, next.err
			})

			reply, err := Run(t.Context(), a, Request{Session: tc.resume, OnEvent: func(e Event) { spent = e.Usage }})

			if got := fmt.Sprintf("%q", sessions); got != tc.sessions {
				t.Errorf("asked for sessions %s, want %s", got, tc.sessions)
			}
			if (err == nil) != (tc.wantErr == "") || !strings.Contains(fmt.Sprint(err), tc.wantErr) || (err == nil && reply.Result == nil) {
				t.Errorf("got %+v, %v; want error %q", reply, err, tc.wantErr)
			}
			if reply.Usage.CostUSD != float64(len(sessions)) || spent != reply.Usage {
				t.Errorf("after %d calls the usage is %+v, and the last event has %+v", len(sessions), reply.Usage, spent)
			}
		})
	}
}

func TestRunHasOneTimeoutForAllCalls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var last time.Duration
		a := fake(func(req Request) (Reply, error) {
			last = req.Timeout
			time.Sleep(time.Minute)
			return Reply{Session: "s"}, nil
		})
		_, _ = Run(t.Context(), a, Request{Timeout: time.Hour})
		if last != 59*time.Minute {
			t.Errorf("the request to restate had %v", last)
		}
		if _, _ = Run(t.Context(), a, Request{Timeout: time.Minute}); last != 6*time.Second {
			t.Errorf("with no time left, it had %v", last)
		}
	})
}

func TestRunCleansWhatTheAgentSays(t *testing.T) {
	const key = "sk-0123456789"
	// The second key lies across the cut.
	words := key + "\xff\x00" + strings.Repeat("x", maxItem-20) + key + strings.Repeat("é", maxMessage)
	for _, failure := range []error{&Error{Message: words}, fmt.Errorf("%s: %w", words, proc.ErrIdle)} {
		var event Event
		a := fake(func(req Request) (Reply, error) {
			req.OnEvent(Event{Text: words})
			return Reply{Text: words, Denied: []string{words}, Result: &core.Result{Summary: words, Learnings: []string{words}}}, failure
		})

		reply, err := Run(t.Context(), a, Request{Env: []string{"MY_API_KEY=" + key}, OnEvent: func(e Event) { event = e }})

		for i, text := range []string{event.Text, err.Error(), reply.Text, reply.Denied[0], reply.Result.Summary, reply.Result.Learnings[0]} {
			if strings.Contains(text, "sk-") || strings.Contains(text, "\x00") || !utf8.ValidString(text) || len(text) > maxMessage+10 {
				t.Errorf("text %d is not clean: %.40q, %d bytes", i, text, len(text))
			}
		}
		if _, sorted := errors.AsType[*Error](err); !sorted && !errors.Is(err, proc.ErrIdle) {
			t.Errorf("the error lost its identity: %T", err)
		}
	}
}
