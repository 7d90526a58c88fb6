package pi

import (
	"testing"
	"time"

	"hench/internal/agent"
	"hench/internal/core"
	"hench/internal/testkit/agenttest"
)

const usage = `"usage":{"input":100,"output":50,"cacheRead":1000,"cost":{"total":0.25}}`

func said(text string) string {
	return `{"role":"assistant","content":[{"type":"text","text":` + agenttest.Quote(text) + `}],` + usage + `}`
}

func failed(text string) string {
	return `{"role":"assistant","content":[],"stopReason":"error","errorMessage":"` + text + `"}`
}

// turn repeats a message in every event that pi does.
func turn(message string) string {
	var lines []string
	for _, kind := range []string{"message_start", "message_update", "message_end", "turn_end"} {
		lines = append(lines, `{"type":"`+kind+`","message":`+message+`}`)
	}
	return agenttest.Lines(append(lines, `{"type":"agent_end","messages":[`+message+`]}`)...)
}

func TestConformance(t *testing.T) {
	now := time.Date(2027, 1, 2, 9, 0, 0, 0, time.UTC)
	a := New(agent.Options{Now: func() time.Time { return now }})
	agenttest.Conformance{
		Success:   agenttest.Playback{Stdout: turn(said("Working.")) + turn(failed("429 wait")) + turn(said(agenttest.Result))}.As(a),
		Usage:     core.Usage{Tokens: agenttest.ReplyTokens(2), CostUSD: 0.5},
		Failure:   agenttest.Playback{Stdout: turn(said(agenttest.Bait)) + turn(failed("400 bad request"))}.As(a),
		Limit:     agenttest.Playback{Stdout: turn(failed("You have hit your usage limit. Try again in ~90 min."))}.As(a),
		Reset:     now.Add(90 * time.Minute),
		Permanent: agenttest.Playback{Stdout: turn(failed("401 no"))}.As(a),
		Hang:      agenttest.Playback{Stdout: turn(said("Working.")), Hangs: true}.As(a),
	}.Run(t)
}

func TestArguments(t *testing.T) {
	agenttest.WantCommand(t, New(agent.Options{Args: []string{"--thinking", "high"}}),
		agent.Request{Model: "m", Session: "s", Access: agent.Access{ReadOnly: true}},
		"pi --thinking high --mode json --model m --session s --tools read,grep,find,ls,bash")
}

func TestSparserStreams(t *testing.T) {
	update := func(event string) string { return `{"type":"message_update","assistantMessageEvent":` + event + "}\n" }
	result, empty := agenttest.Quote(agenttest.Result), `{"type":"message_end","message":{"role":"assistant",`+usage+`}}`
	for name, stdout := range map[string]string{
		"turn_end alone":   `{"type":"turn_end","message":` + said(agenttest.Result) + `}`,
		"agent_end alone":  `{"type":"agent_end","messages":[` + said(agenttest.Result) + `,{"role":"user"}]}`,
		"plain content":    `{"type":"message_end","message":{"role":"assistant","content":` + result + `,` + usage + `}}`,
		"text in deltas":   update(`{"type":"text_delta","delta":`+result+`}`) + empty,
		"text in text_end": update(`{"type":"text_end","content":`+result+`}`) + empty,
	} {
		reply, err := agenttest.Playback{Stdout: stdout}.Call(t, New(agent.Options{}), "")
		if err != nil || reply.Result == nil || reply.Usage.Tokens != agenttest.ReplyTokens(1) {
			t.Errorf("%s: got %+v, %v", name, reply, err)
		}
	}
}
