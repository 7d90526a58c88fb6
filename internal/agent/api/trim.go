package api

import (
	"encoding/json"
	"strings"
)

const (
	bytesPerToken = 4
	// smallText is the size up to which a text is never trimmed, since that would free too little.
	smallText = 500

	// minReplyTokens is the lowest limit under which a reply can still do useful work.
	minReplyTokens = 2000

	trimmedOutput = "[This output was removed to save room. Call the tool again if you need it.]"
	trimmedInput  = `"[removed afterwards to save room]"`
	trimmedMiddle = "\n[The middle of this output was removed to save room. Ask for a smaller part.]\n"
)

// room is what is known of the model's context, in tokens.
type room struct {
	window  int64
	surplus int64 // of the provider's last count over the estimate from the size
	floor   int64 // what the last trim left
	reply   int64 // the limit on a reply
}

// halveReply lowers the limit on a reply, and reports whether it could.
func (r *room) halveReply() bool {
	if r.reply/2 < minReplyTokens {
		return false
	}
	r.reply /= 2
	return true
}

// setTokenCount records the provider's count of the conversation's tokens.
func (c *conversation) setTokenCount(tokens int64) {
	c.room.surplus = max(0, tokens-int64(c.size()/bytesPerToken))
}

func (c *conversation) tokens() int64 { return int64(c.size()/bytesPerToken) + c.room.surplus }

func (c *conversation) size() int {
	size := len(c.system)
	for _, spec := range c.tools {
		size += len(spec.Description) + len(spec.Schema)
	}
	for _, m := range c.messages {
		size += len(m.text) + len(m.reasoning)
		for _, call := range m.calls {
			size += len(call.input)
		}
		for _, r := range m.results {
			size += len(r.Text)
		}
	}
	return size
}

// makeRoom trims a conversation that nears its window, and returns the bytes that it freed.
// Each trim invalidates the provider's cache, so it frees a lot, and the
// next waits until the conversation has grown again.
func (c *conversation) makeRoom() int {
	if c.tokens() < max(c.room.window*3/4, c.room.floor+c.room.window/4) {
		return 0
	}
	return c.trim(false)
}

// overflowed trims a conversation that the provider refused as too long, and returns the bytes that it freed.
func (c *conversation) overflowed() int {
	c.room.window = min(c.room.window, c.tokens())
	return c.trim(true)
}

// trim tries to halve the conversation, starting with the oldest tool outputs.
// It shortens the results that the model has yet to see only if force is set.
func (c *conversation) trim(force bool) (freed int) {
	size := c.size()
	old, newest := c.messages[:len(c.messages)-1], c.messages[len(c.messages)-1]
	for at, m := range old {
		for i := range m.results {
			if text := &m.results[i].Text; freed < size/2 && len(*text) > smallText {
				freed += len(*text) - len(trimmedOutput)
				*text = trimmedOutput
				c.dropThinkingFrom(at)
			}
		}
	}
	for at, m := range old {
		for i := range m.calls {
			// A model may copy the mark of a trimmed input into a new call, so inputs are trimmed only if the outputs freed little.
			if input := &m.calls[i].input; freed < size/4 && len(*input) > smallText {
				short := withoutLongValues(*input)
				if len(short) < len(*input) {
					freed += len(*input) - len(short)
					*input = short
					c.dropThinkingFrom(at)
				}
			}
		}
	}
	if force && freed < size/4 {
		for i := range newest.results {
			if text := newest.results[i].Text; len(text) > smallText {
				end := len(text) / 6
				newest.results[i].Text = strings.ToValidUTF8(text[:end]+trimmedMiddle+text[len(text)-end:], "")
				freed += len(text) - len(newest.results[i].Text)
			}
		}
	}
	c.room.floor = c.tokens()
	return freed
}

func withoutLongValues(object json.RawMessage) json.RawMessage {
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(object, &fields) // a conversation holds only objects
	for name, value := range fields {
		if len(value) > smallText {
			fields[name] = json.RawMessage(trimmedInput)
		}
	}
	short, _ := json.Marshal(fields)
	return short
}
