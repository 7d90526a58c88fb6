package agent

import "bytes"

// lineSplitter is a writer that passes on whole lines, and never holds more than limit bytes.
type lineSplitter struct {
	limit  int
	onLine func(line []byte) // line ends in "\n", and is valid only during the call
	onDrop func(size int64)  // in place of onLine for a line over the limit

	line bytes.Buffer
	size int64 // of the current line, with what was not kept
}

func (s *lineSplitter) Write(p []byte) (int, error) {
	for piece := range bytes.Lines(p) {
		s.size += int64(len(piece))
		if s.size <= int64(s.limit) {
			s.line.Write(piece)
		}
		if piece[len(piece)-1] != '\n' {
			break
		}
		if s.size <= int64(s.limit) {
			s.onLine(s.line.Bytes())
		} else {
			s.onDrop(s.size)
		}
		s.line.Reset()
		s.size = 0
	}
	return len(p), nil
}

// flush passes on a last line that has no line break.
func (s *lineSplitter) flush() {
	if s.size > 0 {
		_, _ = s.Write([]byte{'\n'})
	}
}
