package taskfile

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"hench/internal/backlog"
	"hench/internal/shell"
)

// unreadError is errNoTasks for a file that has what looks like work.
type unreadError struct {
	error
	problems []backlog.Problem
}

func (e unreadError) Unwrap() error { return e.error }

// Unread returns warnings about what looks like work in the files that Find skips because they hold no task.
func Unread(p Project) (problems []backlog.Problem) {
	for _, name := range append(usualNames(p.Root), fallbackNames(p.Root)...) {
		_, err := Open(p, name)
		if unread, ok := errors.AsType[unreadError](err); ok && !strings.HasPrefix(name, "docs/") { // files under docs/ are mostly designs
			problems = append(problems, unread.problems...)
		}
	}
	return problems
}

// reportUnread warns of what looks like open work and is not a task.
// In a file with no task and no such warning, it names any list or text, which may be in a language or a shape that hench does not know.
func (m *markdown) reportUnread() {
	hasOpen := slices.ContainsFunc(m.items, func(it *item) bool { return it.indicators != nil && !it.Status.Closed() })
	m.reportKinds(func(b *block) string { return m.unreadKind(b, hasOpen) })
	if len(m.tasks) == 0 && len(m.problems) == 0 {
		m.reportKinds(m.possibleKind)
	}
}

// reportKinds makes one problem for each kind of block that kindOf names.
func (m *markdown) reportKinds(kindOf func(*block) string) {
	const maxNamed = 20
	var kinds []string
	lines := map[string][]string{}
	places := map[string]backlog.Place{}
	var last struct {
		kind    string
		heading *block
	}
	var named *block // the last section that was named, whose lines need no warning of their own
	for i := 0; i < len(m.blocks); i++ {
		b := m.blocks[i]
		if s := m.sections[b]; s != nil && s.end > 0 {
			if b, i = m.hiddenTask(s), s.end-1; b == nil {
				continue
			}
		}
		kind := kindOf(b)
		repeatsLast := b.heading == last.heading && kind == last.kind
		inNamedSection := named != nil && b.heading == named
		if kind == "" || b.kind != heading && (repeatsLast || inNamedSection) {
			continue
		}
		last.kind = kind
		last.heading = b.heading
		if b.kind == heading {
			named = b
		}
		if place := m.file.place(b.start); places[kind].Line == 0 {
			kinds = append(kinds, kind)
			places[kind] = place
		} else {
			lines[kind] = append(lines[kind], strconv.Itoa(place.Line))
		}
	}
	for _, kind := range kinds {
		var others string
		if more := lines[kind]; len(more) > maxNamed {
			others = fmt.Sprintf(" (also at line %s and %d more)", strings.Join(more[:maxNamed], ", "), len(more)-maxNamed)
		} else if len(more) > 0 {
			others = fmt.Sprintf(" (also at line %s)", strings.Join(more, ", "))
		}
		m.problems = append(m.problems, backlog.Problem{Place: places[kind], Unread: true, Message: fmt.Sprintf(
			"%s looks like work, but is not read%s; `hench plan --from %s` can make tasks of the file", kind, others, shell.Quote(m.file.name))})
	}
}

// hiddenTask returns a line of code in a section that looks like the heading of a task that the file lacks, or nil.
func (m *markdown) hiddenTask(s *section) *block {
	for _, b := range m.blocks[s.at:s.end] {
		if b.kind == hiddenLine && strings.HasPrefix(m.file.at(b.span), "#") {
			if family, number, _ := headingNumber(m.file.at(b.span)); family == taskFamily && m.numbers[number] == 0 {
				return b
			}
		}
	}
	return nil
}

// unreadKind returns a name for a block that looks like open work and is neither a task nor a part of one.
// Otherwise it returns "".
func (m *markdown) unreadKind(b *block, hasOpen bool) string {
	for p := b; p != nil; p = p.parent {
		if m.tasks[p] != nil {
			return ""
		}
	}
	text := m.file.at(b.title)
	isOpen := func(marks []span) bool { status := m.statusOf(marks); return len(marks) > 0 && !status.Closed() }
	switch {
	case b.topic == criteriaTopic || b.topic == legendTopic || b.topic == checksTopic && m.name != checklist:
	case isOrgTask(m.file.at(b.span)):
		return "an Org heading"
	case b.kind == hiddenLine:
		family, _, _ := headingNumber(text)
		if text = strings.TrimLeft(text, "> \t"); strings.HasPrefix(trimSpace(text[listMarker(text):]), "[ ] ") || family == taskFamily && text[0] == '#' {
			return "a task in code or in a quotation"
		}
	case b.kind == heading:
		if s := m.sections[b]; m.isUnreadSection(b, s) {
			return "a section"
		}
	case strings.HasPrefix(text, "|"):
		if m.isOpenRow(b.title) {
			return "a table"
		}
	case b.boxed && m.isCheck(b):
		if isOpen(b.marks) {
			return "a list of checks"
		}
	case b.boxed:
		if isOpen(b.marks) {
			return "a box outside the tasks"
		}
	case b.kind == listItem && m.hasSign(b):
		if marks, _ := m.file.leadingMarks(b.title); isOpen(marks) {
			return "an item with no box"
		}
	case strings.Contains(text, "[ ] ") && !strings.Contains(text, "`") && !strings.Contains(text, "[x]"):
		return "a box outside the tasks"
	case b.kind == listItem && b.topic != doneTopic && m.isWork(b):
		// In a file such as TODO.md every list has the topic of work, even a list of remarks.
		isNamed := m.markedLists[b.first] || b.heading != nil && !m.sections[b.heading].holdsTask && m.sections[b.heading].namesWork
		marks, _ := m.file.trailingMarks(b.title)
		isPending := !m.statusOf(marks).Closed() && m.unmarkedStatus(b, nil) == backlog.Pending
		if isPending && (isNamed || !hasOpen && m.name != specKit) {
			return "an item with no box"
		}
	}
	return ""
}

// possibleKind returns a name for a list or a text that could be work. Otherwise it returns "".
func (m *markdown) possibleKind(b *block) string {
	switch {
	case b.topic != noTopic && b.topic != workTopic || b.parent != nil || placeholder().MatchString(m.file.at(b.title)):
	case b.kind == listItem:
		return "a list"
	case b.kind == textLine && b.topic == workTopic:
		return "this text"
	}
	return ""
}

// isUnreadSection reports whether a section with no task in it is open, and has a heading like that of a piece of work.
func (m *markdown) isUnreadSection(b *block, s *section) bool {
	if s.holdsTask || b.topic == doneTopic || m.statusOf(b.marks).Closed() || m.statusOf(s.status).Closed() {
		return false
	}
	if s.number != "" && m.numberedUnder[b.heading] && b.topic != notesTopic { // the author may have left out a box or a word
		return true
	}
	switch s.family {
	case "":
		return s.oddLine != nil && b != m.title && b.topic != notesTopic
	case taskFamily:
		return !m.listed
	case numberFamily, plainFamily:
		isNumberedApart := s.family == numberFamily && b.heading != nil && !m.sections[b.heading].holdsTask // so it is not just a chapter
		return len(b.marks)+len(s.status) > 0 || !s.isEmpty && (m.name == bulletList || b.topic == workTopic && (m.name == plan || isNumberedApart))
	default:
		return true
	}
}

// isOpenRow reports whether a table's row heads a column of tasks, names a task, or gives something an open state.
func (m *markdown) isOpenRow(row span) bool {
	isOpen, isDone, isLegend := false, false, true
	at := row.start
	for cell := range strings.SplitSeq(m.file.at(row), "|") {
		s := span{at, at + len(cell)}
		at = s.end + 1
		marks := m.file.marksAt(s)
		isState := m.isOnlyStates(s)
		name := strings.ToLower(strings.Trim(cell, " *"))
		isLegend = isLegend && isState
		isDone = isDone || isState && m.statusOf(marks).Closed()
		family, _, _ := headingNumber(cell)
		namesTask := name == "task" || family == taskFamily && s.start <= row.start+1 && len(m.numbers) == 0 || strings.HasPrefix(name, "status") && len(m.tasks) == 0
		hasMark := len(marks) > 0 && (isState || !isWord(m.file.at(marks[0])))
		status := m.statusOf(marks)
		isOpen = isOpen || namesTask || hasMark && status != "" && !status.Closed()
	}
	return isOpen && !isDone && !isLegend
}

// isOrgTask reports whether a line is an open heading of Org mode, as in "** TODO text".
func isOrgTask(line string) bool {
	rest := strings.TrimLeft(line, "*")
	return rest != line && slices.ContainsFunc([]string{" TODO ", " NEXT ", " DOING ", " WAITING "}, func(word string) bool { return strings.HasPrefix(rest, word) })
}
