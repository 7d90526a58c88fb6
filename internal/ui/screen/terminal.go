package screen

import (
	"bytes"
	"os"
	"strings"
	"sync"
	"time"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/term"
)

// output is the terminal as bubbletea writes to it.
type output struct {
	term.File
	gone chan struct{} // closed when a write has failed
	once sync.Once
}

func newOutput(file *os.File) *output { return &output{File: file, gone: make(chan struct{})} }

func (o *output) Write(p []byte) (int, error) {
	// Bubbletea, given no input, expects the terminal to add carriage returns.
	// In raw mode the terminal does not.
	if _, err := o.File.Write(bytes.ReplaceAll(p, []byte("\n"), []byte("\r\n"))); err != nil {
		o.once.Do(func() { close(o.gone) })
		return 0, err
	}
	return len(p), nil
}

// keyboard reads the screen's keys. If bubbletea had the input, it would query
// the terminal and switch its keyboard protocol. It would also deliver no
// Ctrl+C while the output is stalled.
type keyboard struct {
	gone  chan struct{} // closed when no more keys will come
	close func()        // stops reading, and restores the terminal's modes
}

// openKeyboard puts the terminal in raw mode and calls press for each key. It returns nil if it cannot.
func openKeyboard(in *os.File, press func(rune)) *keyboard {
	fd := in.Fd()
	modes, err := term.MakeRaw(fd)
	if err != nil {
		return nil
	}
	restore := func() { _ = term.Restore(fd, modes) } // It fails only on a terminal that is gone.
	reader, err := uv.NewCancelReader(in)
	if err != nil {
		restore()
		return nil
	}
	gone := make(chan struct{})
	go func() {
		defer close(gone)
		for buf := make([]byte, 16<<10); ; {
			n, err := reader.Read(buf)
			if err != nil {
				return
			}
			for _, k := range decode(buf[:n]) {
				press(k)
			}
		}
	}()
	return &keyboard{gone: gone, close: func() {
		reader.Cancel()
		select {
		case <-gone:
		case <-time.After(time.Second): // Not every platform can cancel a read.
		}
		reader.Close()
		restore()
	}}
}

// decode finds the keys in one read. An escape with more behind it is another
// key, such as an arrow, and is dropped.
func decode(input []byte) []rune {
	if len(input) == 1 && input[0] == ansi.ESC {
		return []rune{ansi.ESC}
	}
	text, escaped, _ := strings.Cut(string(input), "\x1b")
	keys := []rune(joinPastedLines(text))
	if strings.ContainsRune(escaped, ansi.ETX) {
		keys = append(keys, ansi.ETX)
	}
	return keys
}

// joinPastedLines turns each line break that has more text after it into a
// space. Only a paste sends those in one read. As Enter, the first would send a
// note, and the letters of the later lines would then pause or stop the run.
func joinPastedLines(text string) string {
	lines := strings.TrimRight(text, "\r\n")
	return strings.NewReplacer("\r\n", " ", "\r", " ", "\n", " ").Replace(lines) + text[len(lines):]
}
