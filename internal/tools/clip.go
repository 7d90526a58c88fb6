package tools

import (
	"fmt"
	"strings"
)

// These limits bound the text that goes to the model, in bytes.
const (
	maxOutput        = 64_000 // of any call
	maxCommandOutput = 30_000
	maxQuote         = 400 // of one line or value in a list or a message
)

// clipper keeps the start and the end of what is written to it, in bounded memory.
type clipper struct {
	limit      int
	head, tail []byte
	total      int64
}

func (c *clipper) Write(p []byte) (int, error) {
	half := c.limit / 2
	c.total += int64(len(p))
	n := min(len(p), half-len(c.head))
	c.head = append(c.head, p[:n]...)
	c.tail = append(c.tail, p[max(n, len(p)-half):]...)
	c.tail = c.tail[max(0, len(c.tail)-half):]
	return len(p), nil
}

func (c *clipper) String() string {
	cut := c.total - int64(len(c.head)+len(c.tail))
	if cut == 0 {
		return string(c.head) + string(c.tail)
	}
	// A cut may fall inside a character.
	return strings.ToValidUTF8(fmt.Sprintf("%s[... %d bytes cut from the middle ...]%s", c.head, cut, c.tail), "")
}

func clip(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	c := clipper{limit: limit}
	_, _ = c.Write([]byte(s))
	return c.String()
}
