package gate

import (
	"fmt"
	"slices"
	"strings"
)

// These limits give the bytes for each section of a long output's digest.
const (
	causesLimit   = 4000
	failuresLimit = 1200
	summaryLimit  = 900
	passesLimit   = 400
	suspectsLimit = 2000 // these get only what the causes leave
	tailLimit     = 2000 // and this what all the others leave
)

func (d *Digest) report() string {
	r := report{shown: map[int]bool{}}
	r.section("First failures", withGaps(d.firstFailures(), r.shown), causesLimit)
	r.section("Errors in the output", withGaps(d.suspects.with(d.open), r.shown), min(suspectsLimit, causesLimit-r.text.Len()))
	r.section("Failed", d.failures.lines(), failuresLimit)
	if d.failures.leftOut > 0 {
		fmt.Fprintf(&r.text, "%s and %d more\n", ellipsis, d.failures.leftOut)
	}

	suites := slices.Concat(d.passes.lines(), d.summaries.lines())
	slices.SortFunc(suites, byNumber)
	r.section("Summary", suites, passesLimit+summaryLimit)

	const headingSize = 40
	room := min(tailLimit, digestLimit-r.text.Len()-headingSize)
	tail := withGaps(d.last(len(d.recent)), r.shown)
	start := len(tail)
	for size := 0; start > 0 && size+tail[start-1].size() <= room; start-- {
		size += tail[start-1].size()
	}
	r.section("End of the output", tail[start:], room)
	return strings.Trim(r.text.String(), "\n")
}

// firstFailures returns the lines of the causes, and as many lines of the assertions as there is room for.
func (d *Digest) firstFailures() []line {
	const gapsRoom = 300
	lines := slices.Concat(d.causes.with(d.open), d.assertions.with(d.open))
	end := 0
	for size := 0; end < len(lines) && size+lines[end].size() <= causesLimit-gapsRoom; end++ {
		size += lines[end].size()
	}
	return slices.SortedFunc(slices.Values(lines[:end]), byNumber)
}

func byNumber(a, b line) int { return a.number - b.number }

// report is a digest being written. It shows no line twice.
type report struct {
	text  strings.Builder
	shown map[int]bool
}

// section writes lines until they would take more than room bytes, and nothing if there are none.
func (r *report) section(heading string, lines []line, room int) {
	var body strings.Builder
	for _, l := range lines {
		if r.shown[l.number] {
			continue
		}
		if body.Len()+l.size() > room {
			break
		}
		body.WriteString(l.text + "\n")
		r.shown[l.number] = l != gap()
	}
	if text := strings.Trim(body.String(), "\n"); text != "" {
		fmt.Fprintf(&r.text, "\n[%s]\n%s\n", heading, text)
	}
}

// gap returns the line that stands for omitted lines.
func gap() line { return line{text: ellipsis} }

// withGaps drops the lines that are shown already or come twice, and marks where the rest do not join up.
func withGaps(lines []line, shown map[int]bool) []line {
	var joined []line
	seen := map[int]bool{}
	for _, l := range lines {
		if shown[l.number] || seen[l.number] {
			continue
		}
		if len(joined) > 0 && l.number != joined[len(joined)-1].number+1 {
			if l.text == "" {
				continue
			}
			joined = append(joined, gap())
		}
		joined = append(joined, l)
		seen[l.number] = true
	}
	return joined
}
