package acp

import (
	"cmp"
	"errors"
	"strings"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"

	"hench/internal/agent"
	"hench/internal/agent/resident"
)

// turn follows the updates of one prompt.
type turn struct {
	call      *resident.Call
	session   *session
	cancelled func() bool

	reply   agent.Reply
	message resident.Message
	thought bool
	meter   meter
	tools   map[sdk.ToolCallId]*tool
}

// tool is what the updates have said of a tool call so far.
type tool struct {
	kind     sdk.ToolKind
	title    string
	argument string
	command  string
	dir      string // of the command
	paths    []sdk.ToolCallLocation
	reported bool
}

func newTurn(call *resident.Call, s *session, prompt string, cancelled func() bool) *turn {
	return &turn{
		call: call, session: s, cancelled: cancelled, reply: agent.Reply{Session: s.handle, Model: s.model},
		meter: meter{promptBytes: int64(len(prompt))}, tools: map[sdk.ToolCallId]*tool{},
	}
}

func (t *turn) read(u sdk.SessionUpdate) {
	switch {
	case u.AgentMessageChunk != nil:
		t.message.Add(t.meter.countOutput(u.AgentMessageChunk.Content))
	case u.AgentThoughtChunk != nil:
		t.thought = true
		t.meter.countOutput(u.AgentThoughtChunk.Content)
		t.endMessage()
	case u.ToolCall != nil:
		c := u.ToolCall
		t.readTool(sdk.ToolCallUpdate{
			ToolCallId: c.ToolCallId, Kind: sdk.PatchSet(c.Kind), Title: sdk.PatchSet(c.Title),
			Status: sdk.PatchSet(c.Status), RawInput: sdk.PatchSet(c.RawInput), Locations: sdk.PatchSet(c.Locations),
		})
	case u.ToolCallUpdate != nil:
		c := u.ToolCallUpdate
		t.readTool(sdk.ToolCallUpdate{
			ToolCallId: c.ToolCallId, Kind: c.Kind, Title: c.Title, Status: c.Status, RawInput: c.RawInput, Locations: c.Locations,
		})
	case u.UsageUpdate != nil:
		t.meter.read(u.UsageUpdate, t.session)
		t.call.Spend(t.meter.total(nil), t.reply.Model)
	}
}

// readTool merges an update into what is known of a tool call, and reports the call once its input has come.
func (t *turn) readTool(update sdk.ToolCallUpdate) *tool {
	known := t.tools[update.ToolCallId]
	if known == nil {
		known = &tool{}
		t.tools[update.ToolCallId] = known
		t.endMessage()
		t.meter.toolCalls++
		t.call.Spend(t.meter.total(nil), t.reply.Model)
	}
	kind, _ := update.Kind.Value()
	title, _ := update.Title.Value()
	input, _ := update.RawInput.Value()
	known.kind = cmp.Or(kind, known.kind)
	known.title = cmp.Or(title, known.title)
	known.command = cmp.Or(commandIn(input), known.command)
	known.dir = cmp.Or(folderIn(input), known.dir)
	known.argument = cmp.Or(known.command, agent.MainArgument(gjson.ParseBytes(input)), known.argument)
	if paths, _ := update.Locations.Value(); len(paths) > 0 {
		known.paths = paths
	}

	status, _ := update.Status.Value()
	if !known.reported && (known.argument != "" || (status != "" && status != sdk.ToolCallStatusPending)) {
		known.reported = true
		t.call.UseTool(string(cmp.Or(known.kind, sdk.ToolKindOther)), cmp.Or(known.argument, known.title))
	}
	if status == sdk.ToolCallStatusCompleted || status == sdk.ToolCallStatusFailed {
		t.tools[update.ToolCallId] = &tool{reported: true} // lets go of its input
	}
	return known
}

// endMessage records the message so far.
// An earlier result is kept if this message has none, since an agent may say a little more after its result.
func (t *turn) endMessage() { t.say(t.message.Take()) }

// end records the last message.
// It may not be the model's: the protocol does not say, and some agents send their errors as messages.
func (t *turn) end(counted *sdk.Usage, err error) {
	text := t.message.Take()
	showsModel := t.thought || t.meter.toolCalls > 0 || counted != nil && counted.OutputTokens > 0
	if refusal, ok := errors.AsType[*sdk.RequestError](err); ok && !showsModel && strings.Contains(refusal.Message, strings.TrimSpace(text)) {
		return
	}
	t.say(text)
	t.reply.Unattributed = !showsModel && t.reply.Text != "" && t.reply.Result == nil
}

func (t *turn) say(text string) {
	if text != "" {
		t.call.Say(text)
		t.reply.Text = text
		t.reply.Result = cmp.Or(t.call.Schema.Find(text), t.reply.Result)
	}
}
