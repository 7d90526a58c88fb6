package resident

import (
	"strings"

	"hench/internal/agent"

	"github.com/tidwall/gjson"
)

// maxMessage is how much of the end of a message is sure to be kept, in bytes.
const maxMessage = 4 << 20

// Message is a text that arrives in pieces. It keeps only the end of an endless one.
type Message struct{ text []byte }

// Add appends a piece.
func (m *Message) Add(piece string) { m.text = agent.KeepEnd(m.text, piece, maxMessage) }

// Take returns the text without the space around it, and starts afresh.
func (m *Message) Take() string {
	text := strings.TrimSpace(string(m.text))
	m.text = m.text[:0]
	return text
}

// MainArgument picks what is worth showing of a tool's input, which is JSON.
func MainArgument(input string) string {
	for _, value := range gjson.GetMany(input, "command", "filePath", "file_path", "pattern", "path", "url", "query", "description") {
		if value.Str != "" {
			return value.Str
		}
	}
	return ""
}
