package modelserver

import (
	"encoding/json"
	"slices"
	"strings"
)

// The roles of a message, by OpenAI's names.
const (
	system    = "system"
	user      = "user"
	assistant = "assistant"
	tool      = "tool"
)

// conversation is what the formats have in common.
type conversation struct {
	model    string
	tools    []string
	messages []message
}

// message is one text, tool call or tool result.
type message struct {
	role    string
	text    string
	isError bool
}

func (c *conversation) add(role string, parts content) {
	for _, part := range parts {
		c.messages = append(c.messages, message{role: role, text: part.Text})
	}
}

func (c conversation) request() Request {
	req := Request{Model: c.model, Tools: c.tools, Turn: 1}
	var texts []string
	for i, m := range c.messages {
		texts = append(texts, m.text)
		switch {
		case m.role == assistant && (i == 0 || c.messages[i-1].role != assistant):
			req.Turn++
			req.ToolResults = nil
		case m.role == tool:
			req.ToolResults = append(req.ToolResults, ToolResult{Text: m.text, IsError: m.isError})
		case m.role == user && req.Turn == 1 && !isReminder(m.text):
			req.Prompt += m.text
		}
	}
	req.Text = strings.Join(texts, "\n")
	return req
}

// isReminder reports whether a user message was added by the agent, and not by
// the user.
func isReminder(text string) bool {
	starts := []string{"<system-reminder>", "<environment_context>", "<session_context>", "# AGENTS.md instructions"}
	return slices.ContainsFunc(starts, func(start string) bool { return strings.HasPrefix(strings.TrimSpace(text), start) })
}

// content is a list of parts, for which a string may stand.
type content []part

type part struct {
	Type string `json:"type"`
	Text string `json:"text"`

	// The rest is Anthropic's.
	Content content `json:"content"`
	IsError bool    `json:"is_error"`
}

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		data = []byte(`[{"type":"text","text":` + string(data) + `}]`)
	}
	return json.Unmarshal(data, (*[]part)(c))
}

func (c content) text() string {
	var texts []string
	for _, part := range c {
		texts = append(texts, part.Text)
	}
	return strings.Join(texts, "\n")
}
