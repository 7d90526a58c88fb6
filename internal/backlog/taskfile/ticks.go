package taskfile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"hench/internal/backlog"
)

// meaning returns the status that a mark stands for in this file, or "".
func (m *markdown) meaning(mark span) backlog.Status {
	text := plainMark(m.file.at(mark))
	if text == "-" && m.name == kiro {
		return backlog.Pending
	}
	if status, ok := m.legend[text]; ok {
		return status
	}
	return spellings()[text]
}

// statusOf returns the status that some marks give together, or "". A word wins over a sign, as in "❌ Not started".
func (m *markdown) statusOf(marks []span) backlog.Status {
	if len(marks) == 0 {
		return ""
	}
	word := slices.IndexFunc(marks, func(mark span) bool { return isWord(m.file.at(mark)) })
	return m.meaning(marks[max(word, 0)])
}

// boxStatus returns the status of a box or a sign. It reports an unclear one as a problem, and counts it as cancelled.
func (m *markdown) boxStatus(b *block) backlog.Status {
	mark, status := m.file.at(b.marks[0]), m.meaning(b.marks[0])
	if status == "" || status == backlog.Cancelled && !isWord(mark) && m.legend[mark] == "" {
		m.report(m.file, b.start, "[%s] is neither open nor done, so this is not run; write [ ] or [x]", mark)
	}
	return cmp.Or(status, backlog.Cancelled)
}

// unmarkedStatus returns the status of a task that has no mark.
// The task is done if it is struck out, or if the topic of context, which may be nil, says so.
func (m *markdown) unmarkedStatus(b, context *block) backlog.Status {
	title := strings.Trim(m.file.at(b.title), "*")
	isStruck := strings.HasPrefix(title, "~~") || strings.HasPrefix(title, "~") && strings.HasSuffix(title, "~") // a single ~ may mean "about"
	if isStruck || context != nil && context.topic == doneTopic {
		return backlog.Completed
	}
	return backlog.Pending
}

// isOnlyStates reports whether a span is empty or holds nothing but marks, as the lines of a legend do.
func (m *markdown) isOnlyStates(s span) bool {
	marks := m.file.marksAt(s)
	if len(marks) > 0 {
		s.start = marks[len(marks)-1].end
	}
	return len(marks) == 3 || len(marks) == 2 && isWord(m.file.at(marks[0])) || !strings.ContainsFunc(m.file.at(s), isAlphanumeric)
}

func (m *markdown) indicatorOf(name string, mark span) indicator {
	text := m.file.at(mark)
	s := indicator{name: name, place: place{span: mark}, ticked: m.meaning(mark) == backlog.Completed, done: respell(text, true), undone: respell(text, false)}
	if s.done == "x" {
		s.done = m.tick
	}
	if text == addedTick && m.file.inBrackets(mark) {
		s.undone = " "
	}
	return s
}

// ownIndicators returns the indicators of a task's own marks. Where there is no mark, completion adds a tick.
// That goes after a heading's title, but before a bullet's, which may run on for several lines.
func (m *markdown) ownIndicators(b *block, marks []span) []indicator {
	if len(marks) == 0 && b.kind == heading {
		return []indicator{{name: "0", place: place{span: span{b.title.end, b.title.end}, absent: true}, done: " " + addedTick}}
	} else if len(marks) == 0 {
		return []indicator{{name: "0", place: place{span: span{b.title.start, b.title.start}, absent: true}, done: addedTick + " "}}
	}
	indicators := make([]indicator, len(marks))
	for i, mark := range marks {
		s := m.indicatorOf(fmt.Sprint(i), mark)
		s.open = s.undone
		if m.file.at(mark) == addedTick && !m.file.inBrackets(mark) {
			s.drop = true
			s.entry = mark
			if strings.HasPrefix(m.file.text[mark.end:], " ") && mark.start == b.title.start {
				s.entry.end++
			} else if strings.HasSuffix(m.file.text[:mark.start], " ") {
				s.entry.start--
			}
		}
		indicators[i] = s
	}
	return indicators
}

// wasSeparator stands between a new state and the phrase that a "Status:" line had.
const wasSeparator = "; was: "

// keepPhrase adapts the indicator for a word in a "Status:" line that starts a phrase, such as "Partially addressed".
// Another word in its place would make nonsense, so the new state goes in front: "Done; was: Partially addressed".
// Reopening the task takes that away again.
func (m *markdown) keepPhrase(s indicator) indicator {
	word := m.file.at(s.span)
	if !isWord(word) {
		return s
	}
	line, _ := m.file.line(s.end)
	after := m.file.at(line)
	if phrase, ok := strings.CutPrefix(after, wasSeparator); ok {
		if earlier := phrase[:stateAt(phrase)]; meaning(earlier) == backlog.Pending {
			s.end += len(wasSeparator) + len(earlier)
			s.done += wasSeparator + earlier
			s.open = earlier
		}
		return s
	}
	if !continuesPhrase(after) {
		return s
	}
	s.done += wasSeparator + word
	if meaning(word) == backlog.Pending {
		s.open = word
	} else {
		s.open += wasSeparator + word
	}
	return s
}

// continuesPhrase reports whether the text after a word starts with a space or a hyphen, and then another word.
func continuesPhrase(after string) bool {
	if after == "" || after[0] != ' ' && after[0] != '-' {
		return false
	}
	next, _ := utf8.DecodeRuneInString(after[1:])
	return unicode.IsLetter(next)
}

// stepIndicators returns the indicators of a task's steps.
// With decide, the steps determine the task's status, so reopening the task clears them.
func (m *markdown) stepIndicators(steps []*block, decide bool) (indicators []indicator) {
	seen := map[string]int{}
	for _, b := range steps {
		title := m.file.at(b.title)
		if b.kind == heading { // a heading's title includes its box, and so changes with it
			title = m.file.at(m.sections[b].title)
		}
		seen[title]++
		s := m.indicatorOf(fmt.Sprint(seen[title], " ", title), b.marks[0])
		if status := m.meaning(b.marks[0]); !s.ticked && status != backlog.Pending && m.name != kiro {
			s.done = m.file.at(b.marks[0]) // a step that was cancelled keeps its mark
		}
		if decide && s.ticked {
			s.open = s.undone
		}
		indicators = append(indicators, s)
	}
	return indicators
}
