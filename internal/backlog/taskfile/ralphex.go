package taskfile

import (
	"regexp"
	"sync"

	"hench/internal/backlog"
)

// readPlan makes a task of each "### Task N:" section.
func (m *markdown) readPlan() {
	for i, b := range m.blocks {
		if !m.startsPlanTask(b) {
			continue
		}
		var boxes []*block
		end := i + 1
		for ; end < len(m.blocks); end++ {
			if inner := m.blocks[end]; inner.level == 0 {
				boxes = append(boxes, inner)
			} else if inner.level <= 2 || m.startsPlanTask(inner) {
				break
			}
		}
		if len(boxes) == 0 {
			m.report(m.file, b.start, "%q has no box, so it is not run; give it one, as in `- [ ] what to do`", m.file.at(b.title))
			continue
		}
		match := planHeading().FindStringSubmatch(m.file.at(b.title))
		it := m.newSpan(i, end, len(match[0]))
		it.label, it.Stage, it.Status = match[1], len(m.items), backlog.Cancelled
		for _, box := range boxes {
			if status := m.status(box); status == backlog.Pending || status == backlog.Completed && it.Status != backlog.Pending {
				it.Status = status
			}
		}
		it.slots = func() []slot { return m.boxSlots(boxes, len(boxes)) }
	}
}

var planHeading = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\**(?:Task|Iteration)\pZ+(\d[\w.-]*?)\pZ*:(?:\*\*)?\pZ*`)
})

func (m *markdown) startsPlanTask(b *block) bool {
	return b.level == 3 && planHeading().MatchString(m.file.at(b.title))
}
