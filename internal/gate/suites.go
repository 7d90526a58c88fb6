package gate

import (
	"bytes"
	"fmt"
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"
)

const (
	protocolPrefix  = "test-gate: "
	maxProtocolLine = 16 << 10
)

// suiteLines finds the lines with which a project's runner says what it ran. The last of each kind counts.
type suiteLines struct {
	selected, failed []string
	tail             []byte // an unfinished line, as far as it can matter
}

func (s *suiteLines) Write(p []byte) (int, error) {
	end := bytes.LastIndexByte(p, '\n') + 1
	if end > 0 {
		first := bytes.IndexByte(p, '\n') + 1
		s.keep(p[:first])
		s.read(s.tail)
		s.read(p[first:end])
		s.tail = s.tail[:0]
	}
	s.keep(p[end:])
	return len(p), nil
}

func (s *suiteLines) keep(p []byte) {
	s.tail = append(s.tail, p[:min(len(p), maxProtocolLine-len(s.tail))]...)
}

func (s *suiteLines) read(lines []byte) {
	if !bytes.Contains(lines, []byte(protocolPrefix)) {
		return
	}
	for line := range bytes.Lines(lines) {
		text, _ := strings.CutPrefix(strings.TrimSpace(ansi.Strip(string(line[:min(len(line), maxProtocolLine)]))), protocolPrefix)
		if kind, list, found := strings.Cut(text, "="); found && bytes.Contains(line, []byte(protocolPrefix+kind)) {
			var labels []string
			for label := range strings.SplitSeq(list, ",") {
				if label = strings.TrimSpace(label); label != "" {
					labels = append(labels, label)
				}
			}
			switch kind {
			case "selected-suites":
				s.selected = labels
			case "failed-suites":
				s.failed = labels
			}
		}
	}
}

// Rerun fills in a template for running failed suites again, or says why that cannot be done.
func Rerun(template string, failed []string) (command, whyNot string) {
	if !strings.Contains(template, "{suites}") {
		return "", "rerunCommand has no {suites} placeholder"
	}
	if len(failed) == 0 {
		return "", "the output has no failed-suites line"
	}
	for _, label := range failed {
		// A label comes from the code under test, and goes to a shell.
		if strings.HasPrefix(label, "-") || strings.ContainsFunc(label, func(r rune) bool {
			return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("._/@:+-", r)
		}) {
			return "", fmt.Sprintf("unsafe label %q", label)
		}
	}
	return strings.ReplaceAll(template, "{suites}", strings.Join(failed, ",")), ""
}
