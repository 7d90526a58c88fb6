package resident

import (
	"strings"

	"hench/internal/agent"
)

// maxMessage is the least that is kept of the end of a message, in bytes.
const maxMessage = 4 << 20

// Message collects a text that arrives in pieces. It keeps only the end of a very long text.
type Message struct{ text []byte }

// Add appends a piece.
func (m *Message) Add(piece string) { m.text = agent.KeepEnd(m.text, piece, maxMessage) }

// Take returns the text without the space around it, and empties the Message.
func (m *Message) Take() string {
	text := strings.TrimSpace(string(m.text))
	m.text = m.text[:0]
	return text
}
