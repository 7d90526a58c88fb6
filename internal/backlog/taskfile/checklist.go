package taskfile

import (
	"slices"
	"strings"

	"hench/internal/backlog"
)

// readChecklist reads a plain list, in which each heading is a stage.
func (m *markdown) readChecklist(setCriteriaAside bool) {
	var section *item
	m.headings, m.stage = nil, 1
	for i, b := range m.blocks {
		switch {
		case b.level > 0:
			m.enter(i)
			if setCriteriaAside && m.underCriteria() {
				m.notes = append(m.notes, m.file.prose(span{b.start, m.startOf(m.nextHeading(i))}))
			}
		case b.above == nil && (!setCriteriaAside || !m.underCriteria()):
			it := m.addTask(i, 0, nested)
			if it.parent != section {
				section = it.parent
				m.stage++
			}
			it.Stage = m.stage
		}
	}
}

func (m *markdown) underCriteria() bool {
	return slices.ContainsFunc(m.headings, func(i int) bool {
		title := strings.ToLower(oneLine(m.file.at(m.blocks[i].title)))
		return strings.Contains(title, "success criteria") || strings.Contains(title, "acceptance criteria") || strings.Contains(title, "definition of done")
	})
}

func (m *markdown) nextHeading(i int) int {
	for i++; i < len(m.blocks) && m.blocks[i].level == 0; {
		i++
	}
	return i
}

// addBox adds a task after the last one of a plain list, or of one of its headings.
func (m *markdown) addBox(parent *item, t backlog.Task) (splice, error) {
	if parent != nil && parent.IsUnit() {
		return splice{}, backlog.Refusef("a box under another is only a step of it; leave --parent out, or name a heading")
	}
	var last *item
	for _, it := range m.items {
		if it.IsUnit() && (parent == nil || it.parent == parent) {
			last = it
		}
	}
	marker, _, _ := strings.Cut(m.file.text[last.start:], "[")
	lines := []string{"", marker + "[ ] " + t.Title}
	indent := strings.Repeat(" ", len(marker))
	for line := range strings.Lines(t.Description) {
		lines = append(lines, strings.TrimRight(indent+line, " \r\n"))
	}
	for _, criterion := range t.Criteria {
		lines = append(lines, indent+"- [ ] "+oneLine(criterion))
	}
	return insert(last.end, strings.Join(lines, m.file.lineEnding())), nil
}
