// Package transcript reads any agent's raw output as a conversation.
package transcript

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/tidwall/gjson"
)

const (
	// maxLine bounds the memory that reading takes.
	maxLine = 2 << 20
	// maxOpenCalls bounds the tool calls that are remembered, for an agent that never reports their output.
	maxOpenCalls = 1000
)

// Kind says what an entry is.
type Kind int

// The kinds of Entry.
const (
	Message Kind = iota + 1 // the agent's words
	Call                    // of Tool; Text is its main argument
	Output                  // of a call
	Failure                 // of the agent's program or its provider
	Note                    // hench's own

	prompt // a message that is not the agent's, whose texts are passed over
)

// Entry is one step of a conversation.
type Entry struct {
	Kind Kind
	Text string
	// Tool is set for a call, and for an output that does not come right after its call.
	Tool   string
	Failed bool // of an output
	// Continues says that Text is a further piece of the previous entry's text.
	Continues bool
}

// Format says what the lines of a transcript are.
type Format int

// The formats.
const (
	Events Format = iota // JSON that no rule knows is the program's bookkeeping
	Text                 // any command's output, in which such JSON is text too
)

// Read passes each entry of a transcript to take, in order. It holds one line at a time.
func Read(input io.Reader, format Format, take func(Entry)) error {
	r := reader{rules: rules(), format: format, take: take, open: map[string]string{}}
	defer r.flushCall()
	lines := bufio.NewReaderSize(input, maxLine)
	for {
		line, err := lines.ReadSlice('\n')
		size := len(line)
		for errors.Is(err, bufio.ErrBufferFull) {
			line, err = lines.ReadSlice('\n')
			size += len(line)
		}
		if size > len(line) {
			r.add(match{Entry: Entry{Kind: Note, Text: fmt.Sprintf("a line of %d bytes is too long to show", size)}})
		} else {
			r.readLine(string(line))
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("read the transcript: %w", err)
		}
	}
}

// reader joins what belongs together: the pieces of a message, and the events about one call.
type reader struct {
	rules  []rule
	format Format
	take   func(Entry)

	inPieces bool              // the last entry was a piece
	call     *match            // the latest, held back while further events may add to it
	promptID string            // of the latest prompt
	lastID   string            // of the last entry, if that was a call
	open     map[string]string // the tools of the calls that have been passed on and have no output yet, by id
}

func (r *reader) readLine(line string) {
	isEvent := strings.HasPrefix(strings.TrimSpace(line), "{") && gjson.Valid(line)
	known := false
	if isEvent {
		event := newNode(gjson.Parse(line))
		for _, rule := range r.rules {
			for _, m := range rule.matches(event) {
				known = true
				r.add(m)
			}
		}
	}
	if !isEvent || !known && r.format == Text {
		r.add(match{Entry: Entry{Kind: Message, Text: line}, piece: true})
	}
}

func (r *reader) add(m match) {
	switch {
	case m.Kind == prompt:
		r.promptID = m.id
	case m.Kind == Message && m.id != "" && m.id == r.promptID:
	case m.Kind == Call:
		r.addCall(m)
	case m.Kind == Output:
		r.flushCall()
		if m.id != r.lastID {
			m.Tool = r.open[m.id]
		}
		delete(r.open, m.id)
		r.pass(m)
	case strings.TrimSpace(m.Text) != "" || m.piece && r.inPieces && r.call == nil:
		r.flushCall()
		r.pass(m)
	}
}

func (r *reader) addCall(m match) {
	if held := r.call; held != nil && m.id != "" && m.id == held.id {
		held.Tool = cmp.Or(m.Tool, held.Tool)
		held.Text = cmp.Or(m.Text, held.Text)
		return
	}
	if _, passed := r.open[m.id]; !passed && m.Tool+m.Text != "" {
		r.flushCall()
		r.call = &m
	}
}

func (r *reader) flushCall() {
	call := r.call
	if call == nil {
		return
	}
	r.call = nil
	r.pass(*call)
	r.lastID = call.id
	if len(r.open) >= maxOpenCalls {
		clear(r.open)
	}
	if call.id != "" {
		r.open[strings.Clone(call.id)] = strings.Clone(call.Tool) // or they would keep their whole line in memory
	}
}

func (r *reader) pass(m match) {
	m.Continues = m.piece && r.inPieces
	r.inPieces = m.piece
	r.lastID = ""
	r.take(m.Entry)
}
