package ui

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"hench/internal/journal"
	"hench/internal/transcript"
)

// WriteConversations shows what an attempt's agent said and did, and then its reviewer.
func WriteConversations(out io.Writer, records journal.Records, r *journal.Record) error {
	buffered := bufio.NewWriter(out)
	work := conversation{out: buffered, heading: "Conversation", speaker: "agent"}
	err := work.read(records.Path(r.ID, journal.TranscriptFile), r.Vendor)
	if !work.begun { // n-dx keeps no transcript, and hench's own may have been lost.
		for _, call := range r.ToolCalls {
			work.add(transcript.Entry{Kind: transcript.Call, Tool: call.Tool, Text: transcript.MainArgument(call.Input)})
			work.add(transcript.Entry{Kind: transcript.Output, Text: call.Output})
		}
		work.flush()
	}
	review := conversation{out: buffered, heading: "Review", speaker: "reviewer"}
	reviewer := cmp.Or(r.Review, &journal.Review{}).Vendor
	return errors.Join(err, review.read(records.Path(r.ID, journal.ReviewTranscriptFile), reviewer), buffered.Flush())
}

// conversation writes a transcript's entries as rows. Only a label starts at
// the margin, so an agent's text cannot be mistaken for one.
type conversation struct {
	out              *bufio.Writer
	heading, speaker string

	begun bool
	label string
	text  excerpt
}

func (c *conversation) read(path, agent string) error {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return fmt.Errorf("read the transcript: %w", err)
	}
	defer file.Close()
	defer c.flush()
	format := transcript.Events
	if agent == "exec" {
		format = transcript.Text
	}
	return transcript.Read(file, format, c.add)
}

func (c *conversation) add(e transcript.Entry) {
	if !e.Continues {
		c.flush()
		c.start(e)
	}
	c.text.add(e.Text)
}

func (c *conversation) start(e transcript.Entry) {
	c.text = excerpt{head: 5, tail: 5, width: 200}
	switch e.Kind {
	case transcript.Message:
		c.label = c.speaker
		c.text = excerpt{head: 100, tail: 100, width: 4000}
	case transcript.Call:
		c.label = "tool"
		c.text.add(Clip(cmp.Or(e.Tool, "call"), 60) + " ")
	case transcript.Output:
		c.label = "  output"
		if e.Failed {
			c.label = "  failed"
		}
		if e.Tool != "" && (e.Text != "" || e.Failed) {
			c.text.add("(" + Clip(e.Tool, 60) + ") ")
		}
		if e.Failed && e.Text == "" {
			c.text.add("with no output")
		}
	case transcript.Failure:
		c.label = "error"
	default:
		c.label = "hench"
	}
}

func (c *conversation) flush() {
	lines := c.text.finish()
	c.text = excerpt{}
	if len(lines) == 0 {
		return
	}
	if !c.begun {
		c.begun = true
		_, _ = c.out.WriteString("\n" + c.heading + "\n\n")
	}
	_, _ = c.out.WriteString(Rows([]Row{{c.label, lines}})) // Flush reports a failure.
}
