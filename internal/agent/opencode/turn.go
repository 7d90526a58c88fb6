package opencode

import (
	"cmp"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"hench/internal/agent"
	"hench/internal/agent/resident"
	"hench/internal/core"
)

// longestRetry is the longest pause that OpenCode may wait out by itself.
// During a longer one, hench can use another agent.
const longestRetry = 2 * time.Minute

// turn follows the events of one prompt.
type turn struct {
	call *resident.Call
	now  func() time.Time

	reply   agent.Reply
	failure *failure // the latest that has not been got over
	over    bool

	sessions map[string]bool       // the prompt's own, and those of its subagents
	prompts  map[string]bool       // messages that the model did not write
	running  map[string]bool       // tool calls that have been reported
	spent    map[string]core.Usage // the latest figures of each message
	textPart string                // the id of the latest text that may be the answer
	text     resident.Message

	shellInputs map[string]shellInput // by the id of the call
}

type shellInput struct{ command, dir string }

func newTurn(call *resident.Call, session string, now func() time.Time) turn {
	return turn{
		call: call, now: now, reply: agent.Reply{Session: session},
		sessions: map[string]bool{session: true}, prompts: map[string]bool{}, running: map[string]bool{}, spent: map[string]core.Usage{},
		shellInputs: map[string]shellInput{},
	}
}

// read handles one event of the server's. If the event is a request for permission, read returns that request.
func (t *turn) read(data string) (question gjson.Result) {
	if !gjson.Valid(data) {
		return gjson.Result{}
	}
	event := gjson.Parse(data)
	if payload := event.Get("payload"); payload.Exists() {
		event = payload
	}
	kind, about := event.Get("type").Str, event.Get("properties")
	session := cmp.Or(about.Get("sessionID").Str, about.Get("part.sessionID").Str, about.Get("info.sessionID").Str)
	if kind == "session.created" && t.sessions[about.Get("info.parentID").Str] {
		t.sessions[about.Get("info.id").Str] = true
	}
	own := session == t.reply.Session
	if (kind == "error" || kind == "session.error") && (own || session == "") {
		t.call.Record(data)
		t.readError(cmp.Or(about.Get("error").Raw, event.Get("error").Raw, event.Raw), own || kind == "error")
		return gjson.Result{}
	}
	if !t.sessions[session] {
		return gjson.Result{}
	}

	// These events come for every few words of a text or of a command's output.
	// They are not recorded, since the whole text follows.
	if part := about.Get("part"); kind == "message.part.delta" || (part.Get("state.status").Str == "running" && t.running[part.Get("id").Str]) {
		t.call.Alive()
		if own && about.Get("partID").Str == t.textPart && about.Get("field").Str == "text" {
			t.text.Add(about.Get("delta").Str)
		}
		return gjson.Result{}
	}
	t.call.Record(data)
	switch kind {
	case "message.updated":
		t.readMessage(about.Get("info"), own)
	case "message.part.updated":
		t.readPart(about.Get("part"), own)
	case "session.status":
		t.readStatus(about.Get("status"))
	case "session.idle":
		t.over = own
	case "permission.asked":
		return about
	}
	return gjson.Result{}
}

// readError records a failure.
// It ends the turn if the error is certainly about the turn, since session.idle does not always follow.
func (t *turn) readError(raw string, aboutTurn bool) {
	e := gjson.Parse(raw)
	t.failure = readFailure(e, t.now())
	t.over = aboutTurn && e.Get("name").Str != "ContextOverflowError" // OpenCode compacts, and goes on
}

func (t *turn) readStatus(status gjson.Result) {
	if status.Get("type").Str != "retry" {
		return
	}
	next := time.UnixMilli(status.Get("next").Int())
	t.failure = &failure{agent.Failure{Words: status.Get("message").Str, Reset: next}, true}
	t.over = next.Sub(t.now()) > longestRetry
}

func (t *turn) readMessage(info gjson.Result, own bool) {
	if info.Get("role").Str != "assistant" {
		t.prompts[strings.Clone(info.Get("id").Str)] = true
		return
	}
	if id := info.Get("modelID").Str; own && id != "" {
		t.reply.Model = info.Get("providerID").Str + "/" + id
	}
	t.count(info.Get("id").Str, info)
	if !own {
		return
	}
	t.reply.Result = cmp.Or(t.call.Schema.Parse([]byte(info.Get("structured").Raw)), t.reply.Result)
}

func (t *turn) readPart(part gjson.Result, own bool) {
	id, message := part.Get("id").Str, part.Get("messageID").Str
	if t.prompts[message] {
		return
	}
	switch part.Get("type").Str {
	case "step-start":
		t.failure = nil
	case "step-finish":
		t.count(message, part)
	case "tool":
		t.readTool(id, part.Get("callID").Str, part.Get("tool").Str, part.Get("state"))
	case "text":
		text := part.Get("text").Str
		if !part.Get("time").Exists() || part.Get("time.end").Exists() {
			t.call.Say(text)
		}
		if own && part.Get("metadata.openai.phase").Str != "commentary" {
			t.reply.Text = cmp.Or(t.text.Take(), t.reply.Text)
			t.textPart = id
			t.text.Add(text)
		}
	}
}

func (t *turn) readTool(id, call, tool string, state gjson.Result) {
	if state.Get("status").Str == "running" {
		t.running[strings.Clone(id)] = true // or the id would keep the whole event in memory
		if tool != "StructuredOutput" {
			t.call.UseTool(tool, agent.MainArgument(state.Get("input")))
		}
	}
	if tool == "bash" && state.Get("status").Str == "running" {
		input := state.Get("input")
		t.shellInputs[strings.Clone(call)] = shellInput{strings.Clone(input.Get("command").Str), strings.Clone(input.Get("workdir").Str)}
	}
}

// count records the usage of a message, replacing any earlier figures for that message.
func (t *turn) count(message string, from gjson.Result) {
	figure := func(path string) int64 { return max(0, from.Get("tokens."+path).Int()) }
	usage := core.Usage{CostUSD: from.Get("cost").Float(), Tokens: core.Tokens{
		Input: figure("input"), Output: figure("output") + figure("reasoning"), CacheRead: figure("cache.read"), CacheWrite: figure("cache.write"),
	}}
	// OpenCode gives a cost of 0 for a model whose price it does not know.
	usage.CostPartial = usage.CostUSD == 0
	if usage.Tokens.Total() == 0 || usage == t.spent[message] {
		return
	}
	t.spent[strings.Clone(message)] = usage
	t.call.Spend(t.total(), t.reply.Model)
}

func (t *turn) total() (sum core.Usage) {
	for _, usage := range t.spent {
		sum = sum.Plus(usage)
	}
	return sum
}

func (t *turn) finish(err error) {
	t.reply.Text = cmp.Or(t.text.Take(), t.reply.Text)
	t.reply.Turns = len(t.spent)
	t.reply.Usage = t.call.Settle(t.total(), err)
}
