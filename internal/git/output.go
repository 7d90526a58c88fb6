package git

import "strings"

// maxMessage bounds what is kept of git's messages, which hold whatever a hook or a server prints.
const maxMessage = 8 << 10

// cappedBuffer is a writer that keeps the first limit bytes, and discards the rest.
type cappedBuffer struct {
	limit int
	kept  []byte
}

func (m *cappedBuffer) Write(p []byte) (int, error) {
	m.kept = append(m.kept, p[:min(len(p), m.limit-len(m.kept))]...)
	return len(p), nil
}

func (m *cappedBuffer) String() string {
	return strings.TrimSpace(strings.ToValidUTF8(string(m.kept), "?"))
}
