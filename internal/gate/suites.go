package gate

import (
	"bytes"
	"fmt"
	"strings"
	"unicode"
)

const (
	protocolPrefix  = "test-gate: "
	maxProtocolLine = 16 << 10
)

// suiteLines finds the "test-gate:" lines with which a project's script says what it ran.
// The last of each kind counts.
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
		line = line[:min(len(line), maxProtocolLine)]
		if !bytes.Contains(line, []byte(protocolPrefix)) {
			continue
		}
		text, ours := strings.CutPrefix(strings.TrimSpace(clean(string(line))), protocolPrefix)
		kind, list, _ := strings.Cut(text, "=")
		switch {
		case !ours:
		case kind == "selected-suites":
			s.selected = labels(list, len(line))
		case kind == "failed-suites":
			s.failed = labels(list, len(line))
		}
	}
}

// labels splits a list of suites.
// It returns nil for a line that was cut short, since a re-run of some suites could pass for a re-run of all.
func labels(list string, lineSize int) []string {
	if lineSize >= maxProtocolLine {
		return nil
	}
	var found []string
	for label := range strings.SplitSeq(list, ",") {
		label = strings.TrimSpace(label)
		if label != "" {
			found = append(found, label)
		}
	}
	return found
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
		// A label comes from the code under test and goes to a shell, so only harmless characters are accepted.
		if strings.HasPrefix(label, "-") || strings.ContainsFunc(label, func(r rune) bool {
			return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("._/@:+-", r)
		}) {
			return "", fmt.Sprintf("unsafe label %q", label)
		}
	}
	return strings.ReplaceAll(template, "{suites}", strings.Join(failed, ",")), ""
}
