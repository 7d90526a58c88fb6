package agent

import (
	"slices"
	"strconv"
	"strings"
	"testing"
)

func FuzzLineSplitter(f *testing.F) {
	f.Add("one\ntwo\r\n\nfar too long a line\nlast", uint8(3))
	f.Add("1234567\n12345678\n12345678", uint8(200))
	f.Fuzz(func(t *testing.T, text string, chunk uint8) {
		const limit = 8
		var got, want []string
		for line := range strings.Lines(text) {
			if line = strings.TrimSuffix(line, "\n") + "\n"; len(line) > limit {
				line = strconv.Itoa(len(line))
			}
			want = append(want, line)
		}

		s := lineSplitter{
			limit:  limit,
			onLine: func(line []byte) { got = append(got, string(line)) },
			onDrop: func(size int64) { got = append(got, strconv.FormatInt(size, 10)) },
		}
		for piece := range slices.Chunk([]byte(text), int(chunk)+1) {
			if _, err := s.Write(piece); err != nil || s.line.Len() > limit {
				t.Fatalf("holds %d bytes; error: %v", s.line.Len(), err)
			}
		}
		s.flush()

		if !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}
