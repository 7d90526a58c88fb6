package taskfile

import (
	"fmt"
	"strings"

	"hench/internal/backlog"
	"hench/internal/shell"
)

// shortList is the most lines that a file may have for hench to take its plain bullets or phases for tasks in silence.
const shortList = 50

// reportGuess says what was taken for tasks and what was passed over, where open tasks were inferred from a document's shape.
// Its words do not change as tasks are completed, so that a run says them once.
func (m *markdown) reportGuess() {
	if !m.guessed {
		return
	}
	var taken, passed []*block
	outside, taskEnd := 0, 0 // outside counts the lines that are neither a heading nor in a task
	for _, b := range m.blocks {
		switch {
		case m.tasks[b] != nil:
			taken, taskEnd = append(taken, b), m.tasks[b].end
		case b.start < taskEnd:
		case b.kind != heading:
			outside++
		case !m.sections[b].holdsTask && b != m.title && (b.heading == nil || m.sections[b.heading].holdsTask):
			passed = append(passed, b)
		}
	}
	if len(m.blocks) <= shortList && 2*outside <= len(m.blocks) && !m.callsItselfDone() {
		return
	}
	text := "hench guesses that the tasks are " + m.nameSome(taken) + ", and that those with no mark are open"
	if m.callsItselfDone() {
		text += ", though the file calls itself done"
	}
	if len(passed) > 0 {
		text += "; it passes over " + m.nameSome(passed)
	}
	m.problems = append(m.problems, backlog.Problem{Place: m.file.place(taken[0].start), Unread: true, Message: fmt.Sprintf(
		"%s; if that is wrong, give the tasks boxes, or use `hench plan --from %s`", text, shell.Quote(m.file.name))})
}

// callsItselfDone reports whether the file's title, or the "Status:" line under that, says done.
func (m *markdown) callsItselfDone() bool {
	return m.title != nil && m.tasks[m.title] == nil &&
		(m.statusOf(m.title.marks) == backlog.Completed || m.statusOf(m.sections[m.title].status) == backlog.Completed)
}

// nameSome lists the first few of some tasks or headings with their lines, and counts the rest.
func (m *markdown) nameSome(blocks []*block) string {
	const maxNamed, maxTitle = 4, 40
	var names []string
	for _, b := range blocks[:min(len(blocks), maxNamed)] {
		title := m.file.at(b.title)
		if it := m.tasks[b]; it != nil {
			title = it.Title
		}
		if runes := []rune(title); len(runes) > maxTitle {
			title = string(runes[:maxTitle]) + "…"
		}
		names = append(names, fmt.Sprintf("%q (line %d)", title, m.file.place(b.start).Line))
	}
	if more := len(blocks) - len(names); more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), more)
	}
	return strings.Join(names, ", ")
}
