package agent

import (
	"io"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"hench/internal/secret"
)

// maxJoined bounds a joined message, in bytes, so that its line stays short enough to be shown.
const maxJoined = 256 << 10

// pieceJoiner is a transcript that holds no part of a message alone.
// Some agents print a message a few characters at a time, and a secret that spans two such lines is recognised in neither.
// The joiner writes the pieces of one message as one event, redacted. It drops the pieces that an agent repeats whole.
//
// Each Write must be one line.
type pieceJoiner struct {
	to   io.Writer
	keys *secret.Redactor

	first piece           // of the message that is held back
	event string          // the line that first came in; empty if no message is held back
	text  strings.Builder // of all the message's pieces
}

// piece describes an event that holds a part of a message.
type piece struct {
	kind   string // the same for the pieces of one message
	path   string // of the text in the event
	starts bool   // the piece is known to begin a message
}

func (j *pieceJoiner) Write(line []byte) (int, error) {
	if isRepeatedWhole(line) {
		return len(line), nil
	}
	next, isPiece := pieceIn(line)
	continues := isPiece && !next.starts && next.kind == j.first.kind && j.text.Len() < maxJoined
	if !continues {
		if err := j.flush(); err != nil {
			return 0, err
		}
	}
	if !isPiece {
		return j.to.Write(line)
	}
	if j.event == "" {
		j.first = next
		j.event = strings.TrimSpace(string(line))
	}
	j.text.WriteString(gjson.GetBytes(line, next.path).Str)
	return len(line), nil
}

// flush writes the message that is held back, if any.
func (j *pieceJoiner) flush() error {
	if j.event == "" {
		return nil
	}
	event, err := sjson.Set(j.event, j.first.path, j.keys.Replace(j.text.String()))
	j.event = ""
	j.text.Reset()
	if err == nil {
		_, err = io.WriteString(j.to, event+"\n")
	}
	return err
}

// isRepeatedWhole reports whether a line is a piece of something that a later event holds whole.
func isRepeatedWhole(line []byte) bool {
	switch gjson.GetBytes(line, "type").Str {
	case "stream_event": // Claude Code
		return true
	case "message_update": // pi
		return true
	case "assistant.message_delta", "assistant.reasoning_delta": // Copilot
		return true
	}
	return false
}

// pieceIn reports whether a line is a piece of a message that no later event holds whole.
func pieceIn(line []byte) (p piece, isPiece bool) {
	field := func(path string) string { return gjson.GetBytes(line, path).Str }
	switch kind := field("type"); {
	case kind == "message" && field("role") == "assistant": // Gemini
		p = piece{kind: kind, path: "content"}
	case kind != "":
		return piece{}, false
	case strings.HasSuffix(field("params.update.sessionUpdate"), "_chunk"): // ACP
		p = piece{kind: field("params.update.sessionUpdate"), path: "params.update.content.text"}
	case field("event_kind") == "part_start": // Rovo Dev
		p = piece{kind: field("part.part_kind"), path: "part.content", starts: true}
	case field("event_kind") == "part_delta":
		p = piece{kind: field("delta.part_delta_kind"), path: "delta.content_delta"}
	default:
		return piece{}, false
	}
	return p, gjson.GetBytes(line, p.path).Type == gjson.String && gjson.ValidBytes(line)
}
