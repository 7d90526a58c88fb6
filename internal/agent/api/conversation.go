package api

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"slices"
	"strings"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/openai/openai-go/v3/responses"

	"hench/internal/tools"
)

// conversation is all that a request carries.
// The user and the model take turns, and each tool call has its result in the next message.
type conversation struct {
	id       string
	guide    string // the project's instructions as they were at the start, since a change would cost the cache and the thinking
	system   string
	tools    []tools.Spec
	messages []message
	room     room
	chatOnly bool // the server lacks the Responses API
}

type message struct {
	fromModel bool
	text      string

	results []result // the user's; they go before the text

	calls []toolCall // the model's

	// blocks, items and reasoning hold a reply in the form that its API wants back, including the thinking.
	// The tool calls in them are replaced from calls when they are sent.
	blocks    []anthropic.ContentBlockParamUnion
	items     []responses.ResponseOutputItemUnion
	reasoning string // the reasoning_content of some chat servers
}

type toolCall struct {
	id, name string
	input    json.RawMessage // an object, once the call is in a conversation
	extra    json.RawMessage // extra_content, which holds Gemini's thought signature
	flaw     string          // why it must not be run
}

type result struct {
	id string
	tools.Output
}

func newConversation(window int64, guide string) *conversation {
	return &conversation{id: rand.Text(), guide: guide, room: room{window: window}}
}

// setTools sets the tools and the system prompt, which come before the messages.
func (c *conversation) setTools(readOnly bool, specs []tools.Spec) {
	system := systemPrompt(readOnly) + c.guide
	same := func(a, b tools.Spec) bool {
		return a.Name == b.Name && a.Description == b.Description && bytes.Equal(a.Schema, b.Schema)
	}
	if system != c.system || !slices.EqualFunc(specs, c.tools, same) {
		c.dropThinkingFrom(0)
	}
	c.system = system
	c.tools = specs
}

// dropThinkingFrom removes the thinking blocks from the message at index first onward.
// Call it after changing a message that was already sent: Anthropic's signature on a
// block covers all that came before it, so those blocks would be refused.
func (c *conversation) dropThinkingFrom(first int) {
	for i := first; i < len(c.messages); i++ {
		c.messages[i].blocks = slices.DeleteFunc(c.messages[i].blocks, isThinking)
	}
}

// dropThinking removes all thinking blocks and reasoning items, and reports whether there were any.
func (c *conversation) dropThinking() (dropped bool) {
	for i := range c.messages {
		m := &c.messages[i]
		before := len(m.blocks) + len(m.items)
		m.blocks = slices.DeleteFunc(m.blocks, isThinking)
		m.items = slices.DeleteFunc(m.items, isReasoning)
		dropped = dropped || len(m.blocks)+len(m.items) < before
	}
	return dropped
}

func (c *conversation) hasReply() bool { return len(c.messages) > 1 }

// addUserText appends text to the user's turn.
func (c *conversation) addUserText(text string) {
	if len(c.messages) == 0 || c.messages[len(c.messages)-1].fromModel {
		c.messages = append(c.messages, message{})
	}
	last := &c.messages[len(c.messages)-1]
	last.text = strings.TrimLeft(last.text+"\n\n"+text, "\n")
}

// addReply appends the model's reply in a form that the provider will accept back, and returns that form.
func (c *conversation) addReply(a answer) message {
	if a.end == malformedCall {
		return message{}
	}
	m := a.message
	m.fromModel = true
	if strings.TrimSpace(m.text) == "" {
		m.text = ""
	}
	// Some servers give no ids, and some count from zero in each reply.
	taken := map[string]bool{"": true}
	for _, earlier := range c.messages {
		for _, call := range earlier.calls {
			taken[call.id] = true
		}
	}
	for i := range m.calls {
		call := &m.calls[i]
		if taken[call.id] {
			call.id = rand.Text()[:9] // the one length that Mistral's models accept
		}
		taken[call.id] = true
		call.repair(a.end == cutOff && i == len(m.calls)-1)
	}
	if m.text != "" || len(m.calls) > 0 {
		c.messages = append(c.messages, m)
	}
	return m
}

func (t *toolCall) repair(cut bool) {
	t.input = bytes.TrimSpace(t.input)
	switch {
	case cut:
		// A call that was cut off may be valid JSON and still lack a field.
		t.flaw = "Your reply reached its length limit inside this call, so it was not run. " +
			"Send less at once: write a long file in several parts, or edit it in small pieces."
	case len(t.input) > 0 && (t.input[0] != '{' || !json.Valid(t.input)):
		t.flaw = "The arguments were not one JSON object, so the call was not run. Send it again."
	}
	if t.flaw != "" || len(t.input) == 0 {
		t.input = json.RawMessage("{}")
	}
	if t.name == "" {
		t.name = "unnamed"
	}
}
