package claude

import (
	"context"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"hench/internal/agent"
	"hench/internal/core"
	"hench/internal/proc"
	"hench/internal/testkit/agenttest"
)

const (
	begin    = `{"type":"system","subtype":"init","session_id":"s"}` + "\n"
	answer   = `{"type":"result","subtype":"success","structured_output":{"success":true,"summary":"done"}`
	rejected = `{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","resetsAt":1798886160}}` + "\n"
	retry529 = `{"type":"system","subtype":"api_retry","error_status":529,"error":"overloaded"}` + "\n"
)

func said(id, text, usage string) string {
	return `{"type":"assistant","message":{"id":"` + id + `","content":[{"type":"text","text":"` + text + `"}],"usage":{` + usage + "}}}\n"
}

func failed(text string) string {
	return `{"type":"result","subtype":"success","is_error":true,"result":"` + text + `"}` + "\n"
}

// playback is a Runner that prints a stream and ends with err.
type playback struct {
	stdout, stderr string
	err            error
}

func (p playback) Run(_ context.Context, cmd proc.Command) error {
	_, _ = io.WriteString(cmd.Stdout, p.stdout)
	_, _ = io.WriteString(cmd.Stderr, p.stderr)
	return p.err
}

func (p playback) call(t *testing.T, session string) (agent.Reply, error) {
	now := func() time.Time { return time.Date(2027, 1, 2, 9, 0, 0, 0, time.UTC) }
	return New(agent.Options{Now: now}).Call(t.Context(), agent.Request{Runner: p, Session: session, OnEvent: func(agent.Event) {}})
}

func TestConformance(t *testing.T) {
	a := New(agent.Options{})
	work := begin + strings.Repeat(said("a", "Working.", `"input_tokens":7,"cache_read_input_tokens":100`), 2)
	const bill = `,"usage":{"input_tokens":7,"output_tokens":9,"cache_read_input_tokens":100},"total_cost_usd":0.5}`
	agenttest.Conformance{
		Success:   agenttest.Playback{Stdout: work + answer + bill}.As(a),
		Usage:     core.Usage{Tokens: core.Tokens{Input: 7, Output: 9, CacheRead: 100}, CostUSD: 0.5},
		Failure:   agenttest.Playback{Stdout: said("a", agenttest.Bait, "") + failed(agenttest.Bait), Err: agenttest.Exit(1)}.As(a),
		Limit:     agenttest.Playback{Stdout: rejected + failed("Credit balance is too low"), Err: agenttest.Exit(1)}.As(a),
		Reset:     time.Unix(1798886160, 0),
		Permanent: agenttest.Playback{Stdout: failed("Invalid API key"), Err: agenttest.Exit(1)}.As(a),
		Hang:      agenttest.Playback{Stdout: work, Hangs: true}.As(a),
	}.Run(t)
}

func TestPermissions(t *testing.T) {
	limited, open := agent.Access{Commands: []string{"go", "git diff"}}, agent.Access{Open: true}
	for _, tc := range []struct {
		args   []string
		access agent.Access
		want   string
	}{
		{nil, limited, "--permission-mode acceptEdits --allowedTools Read Glob Grep Edit(./**)"},
		{nil, open, "--dangerously-skip-permissions"},
		{nil, agent.Access{Open: true, Mode: "plan"}, "--permission-mode plan --allowedTools Read Glob Grep Edit Write Bash WebFetch WebSearch"},
		{nil, agent.Access{ReadOnly: true}, "--disallowedTools Edit Write NotebookEdit --permission-mode dontAsk --allowedTools Read Glob Grep"},
		{[]string{"--permission-mode=plan"}, open, ""},
		{[]string{"--dangerously-skip-permissions"}, limited, ""},
		{[]string{"--allowedTools", "Bash"}, limited, "--permission-mode acceptEdits --allowedTools Read Glob Grep Edit(./**)"},
		{[]string{"--permission-mode", "auto"}, limited, "--allowedTools Read Glob Grep Edit(./**)"},
		{[]string{"--permission-mode", "bypassPermissions"}, limited, ""},
	} {
		a := New(agent.Options{Args: tc.args})
		a.root = false
		got := a.arguments(agent.Request{Access: tc.access})
		afterSchema := got[slices.Index(got, "--json-schema")+2:]
		if strings.Join(afterSchema, " ") != tc.want {
			t.Errorf("with %q and %+v, got %q", tc.args, tc.access, got)
		}
	}
}

func TestStateFollowsTheConfigFolder(t *testing.T) {
	folder := t.TempDir()
	t.Setenv("CLAUDE_CONFIG_DIR", folder)
	state := New(agent.Options{}).Traits().State
	if !slices.Contains(state, folder+string(filepath.Separator)) || strings.Contains(strings.Join(state, " "), ".claude") {
		t.Errorf("got %q", state)
	}
}

func TestResultStands(t *testing.T) {
	for name, p := range map[string]playback{
		"alone":               {stdout: answer + "}"},
		"among noise":         {stdout: "warning\n\xff{\n[1]\n" + `{"type":"user","message":{"content":"hi"}}` + "\n" + answer + `,"num_turns":"2"}`},
		"in text":             {stdout: `{"type":"result","subtype":"success","result":"So: {\"success\":true,\"summary\":\"done\"}"}`},
		"before an empty one": {stdout: answer + "}\n" + `{"type":"result","subtype":"success"}`},
		"before a failed one": {stdout: answer + "}\n" + failed("late")},
		"before silence":      {stdout: answer + "}\n", err: proc.ErrIdle},
		"after retries":       {stdout: retry529 + rejected + answer + "}"},
	} {
		if reply, err := p.call(t, ""); err != nil || reply.Result == nil || reply.Result.Summary != "done" {
			t.Errorf("%s: got %+v, %v", name, reply, err)
		}
	}
}

func TestUsage(t *testing.T) {
	const figures = `,"usage":{"input_tokens":7,"output_tokens":9},"total_cost_usd":0.5`
	const models = `{"a":{"inputTokens":20,"costUSD":1},"b":{"inputTokens":10,"costUSD":1}}`
	live := said("a", "x", `"input_tokens":3`) + said("b", "y", `"input_tokens":4`) + said("a", "z", `"input_tokens":3`)
	billed := core.Usage{Tokens: core.Tokens{Input: 7, Output: 9}, CostUSD: 0.5}
	partial := func(input int64) core.Usage {
		return core.Usage{Tokens: core.Tokens{Input: input}, TokensPartial: true, CostPartial: true}
	}
	exit := &proc.ExitError{Code: 1}
	for name, tc := range map[string]struct {
		playback
		session string
		want    core.Usage
	}{
		"replaced by the result": {playback: playback{stdout: live + answer + figures + "}"}, want: billed},
		"not reported":           {playback: playback{stdout: answer + "}"}, want: partial(0)},
		"cut short":              {playback: playback{stdout: live, err: proc.ErrTimeout}, want: partial(7)},
		"cut short while asking": {playback: playback{stdout: begin, err: proc.ErrIdle}, want: partial(0)},
		"never started":          {playback: playback{err: exit}},
		"zeroed by a crash": {
			playback: playback{stdout: live + `{"type":"result","is_error":true,"usage":{},"total_cost_usd":0}`, err: exit}, want: partial(7),
		},
		"followed by zeros": {playback: playback{stdout: answer + figures + "}\n" + `{"type":"result","usage":{}}`}, want: billed},
		"followed by work":  {playback: playback{stdout: answer + figures + "}\n" + live}, want: billed.Plus(partial(7))},
		"messages without ids": {
			playback: playback{stdout: strings.Repeat(said("", "x", `"input_tokens":5`), 2) + said("", "y", `"input_tokens":2`)}, want: partial(7),
		},
		"by model": {
			playback: playback{stdout: answer + figures + `,"modelUsage":` + models + "}"},
			want:     core.Usage{Tokens: core.Tokens{Input: 30}, CostUSD: 0.5},
		},
		"resumed with only session totals": {
			playback: playback{stdout: answer + figures + `,"modelUsage":` + models + "}"}, session: "s",
			want: core.Usage{Tokens: billed.Tokens, CostPartial: true},
		},
		"over two results": {
			playback: playback{stdout: strings.Repeat(answer+figures+`,"model_usage_since_last_result":`+models+"}\n", 2)},
			want:     core.Usage{Tokens: core.Tokens{Input: 60}, CostUSD: 4},
		},
	} {
		if reply, _ := tc.call(t, tc.session); reply.Usage != tc.want {
			t.Errorf("%s: got %+v, want %+v", name, reply.Usage, tc.want)
		}
	}
}

func TestFailuresAreSortedByTheCLIsOwnWords(t *testing.T) {
	const quoted = "Credit balance is too low. Usage limit reached. API Error: 529"
	const toolOutput = `{"type":"user","message":{"content":[{"type":"tool_result","is_error":true,"content":"` + quoted + `"}]}}` + "\n"
	exit := &proc.ExitError{Code: 1}
	for name, tc := range map[string]struct {
		playback
		want string
	}{
		"limit event":          {playback{rejected + failed("Credit balance is too low"), "", exit}, "limit 10:36"},
		"limit event, exit 0":  {playback{rejected + failed("no"), "", nil}, "limit 10:36"},
		"limit in words":       {playback{failed("You've hit your limit · resets 3pm (UTC)"), "", exit}, "limit 15:00"},
		"limit lifted":         {playback{rejected + `{"type":"rate_limit_event","rate_limit_info":{"status":"allowed"}}`, "", exit}, "ordinary"},
		"no credit on stderr":  {playback{begin, "Credit balance is too low", exit}, "permanent"},
		"expired login":        {playback{failed("OAuth token has expired. Please run /login"), "", exit}, "permanent"},
		"refused flags":        {playback{"", "error: unknown option '--json-schema'", exit}, "permanent"},
		"refused folder":       {playback{"", "Temp directory has another owner. Refusing to use it", exit}, "permanent"},
		"timed out in retries": {playback{begin + retry529, "", proc.ErrTimeout}, "transient"},
		"crash after a retry":  {playback{begin + retry529 + said("a", "x", ""), "", exit}, "ordinary"},
		"crash at the start":   {playback{"", "Segmentation fault", exit}, "ordinary"},
		"usage text in a run":  {playback{begin, "usage: git [-v]", exit}, "ordinary"},
		"the model's words":    {playback{said("a", quoted, "") + failed(quoted), "", exit}, "ordinary"},
		"a tool's words":       {playback{begin + toolOutput + quoted, "", exit}, "ordinary"},
		"exit after a result":  {playback{answer + "}", "", exit}, "ordinary"},
		"no result event":      {playback{begin, "", nil}, "ordinary"},
	} {
		if _, err := tc.call(t, ""); describe(err) != tc.want {
			t.Errorf("%s: %v is %s, want %s", name, err, describe(err), tc.want)
		}
	}
}

func describe(err error) string {
	sorted, ok := errors.AsType[*agent.Error](err)
	switch {
	case err == nil:
		return "no error"
	case !ok:
		return "ordinary"
	case sorted.Class == agent.Limit:
		return "limit " + sorted.Reset.UTC().Format("15:04")
	case sorted.Class == agent.Permanent && sorted.Fix != "":
		return "permanent"
	default:
		return "transient"
	}
}
