package taskfile

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"hench/internal/backlog"
)

// markdown reads the tasks of any dialect from a file's blocks.
type markdown struct {
	*document
	file   *file
	blocks []*block
	tick   string // x or X, as the file has it

	headings []int // of the blocks, those that the reader is under, outermost first
	section  *item // of the last of them, once it has a task
	stage    int
}

func (d *document) readMarkdown(f *file, h hint) {
	m := &markdown{document: d, file: f, blocks: d.scan(f), tick: "x"}
	d.name = h.format
	if !isDialect(d.name) {
		d.name = m.dialect()
	}
	d.addAdvice = "write it into the file, with its number, where it belongs in the order"
	if upper, lower := m.uses("X"), m.uses("x"); upper > lower || upper == lower && (upper > 0 || d.name == specKit) {
		m.tick = "X"
	}
	switch d.name {
	case plan:
		m.readPlan()
	case specKit:
		m.readSpecKit()
		m.pointAt("spec.md", "plan.md")
	case kiro:
		m.readNumbered()
		m.pointAt("requirements.md", "design.md")
	case openSpec:
		m.readNumbered()
		m.pointAt("proposal.md", "design.md", "specs")
	default:
		d.add = m.addBox
		m.readChecklist(true)
		if len(d.items) == 0 {
			d.notes = nil
			m.readChecklist(false)
		}
	}
	if len(d.items) > 0 {
		d.notes = append(d.notes, fmt.Sprintf("The task is one of those in `%s`, whose other text may bear on it.", f.name),
			f.prose(span{f.start(), d.items[0].start}))
	}
}

// Unmarked reports whether the file, as it was last read, is Markdown in which nothing says what is open or done.
// It may describe work that is long finished, so it is run only when the user names it.
func (s *Store) Unmarked() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.doc != nil && s.doc.unmarked
}

func (m *markdown) uses(mark string) (count int) {
	for _, b := range m.blocks {
		if m.file.at(b.mark) == mark {
			count++
		}
	}
	return count
}

// pointAt tells the agent of the documents beside the file.
func (m *markdown) pointAt(names ...string) {
	for _, name := range names {
		if _, err := os.Stat(filepath.Join(filepath.Dir(m.file.path), name)); err == nil {
			m.notes = append(m.notes, fmt.Sprintf("Read `%s` for the background.", path.Join(path.Dir(m.file.name), name)))
		}
	}
}

func nested(b *block) bool { return b.above != nil }

// addTask adds the box at i, with the steps that follow it. Its title leaves out the first skip bytes.
func (m *markdown) addTask(i, skip int, isStep func(*block) bool) *item {
	end := i + 1
	for end < len(m.blocks) && isStep(m.blocks[end]) {
		end++
	}
	section, boxes := m.currentSection(), m.blocks[i:end]
	it := m.newSpan(i, end, skip)
	it.parent, it.Status = section, m.status(boxes[0])
	it.slots = func() []slot { return m.boxSlots(boxes, 1) }
	return it
}

// newSpan adds a task whose text runs from the block at i to that at end.
func (m *markdown) newSpan(i, end, skip int) *item {
	b := m.blocks[i]
	title := b.title
	if title.start+skip < title.end {
		title.start += skip
	}
	it := m.newItem(m.file, m.file.trim(span{b.start, m.startOf(end)}), cmp.Or(oneLine(strings.ReplaceAll(m.file.at(title), "**", "")), "**"))
	if strings.Contains(m.file.at(title), "`") || strings.Contains(m.file.at(title), "/**") { // the stars may be code, or a glob
		it.Title = oneLine(m.file.at(title))
	}
	it.title, it.Description = title, m.file.prose(span{b.end, max(b.end, it.end)})
	return it
}

func (m *markdown) status(box *block) backlog.Status {
	switch mark := m.file.at(box.mark); {
	case isTick(mark):
		return backlog.Completed
	case strings.TrimSpace(mark) == "", m.name == kiro && (mark == "-" || mark == "~"):
		return backlog.Pending
	default:
		m.report(m.file, box.start, "[%s] is neither open nor done, so this is not run; write [ ] or [x]", mark)
		return backlog.Cancelled
	}
}

func isTick(mark string) bool { return mark == "x" || mark == "X" }

// boxSlots returns the slots of some boxes, of which the first few are the task's own and the others its steps.
func (m *markdown) boxSlots(boxes []*block, own int) []slot {
	var slots []slot
	seen := map[string]int{}
	for i, b := range boxes {
		mark, text := m.file.at(b.mark), m.file.at(b.title)
		seen[text]++
		s := slot{name: fmt.Sprint(seen[text], " ", text), place: place{span: b.mark}, ticked: isTick(mark), done: m.tick, undone: " "}
		switch {
		case i == 0 && m.name != plan:
			s.name = "" // its title may change
		case !s.ticked && strings.TrimSpace(mark) != "" && m.name != kiro:
			s.done = mark // a step that was struck out
		}
		if i < own && (s.ticked || m.name != plan) {
			s.open = " "
		}
		slots = append(slots, s)
	}
	return slots
}

// enter moves under the heading at i.
func (m *markdown) enter(i int) {
	for len(m.headings) > 0 && m.blocks[m.headings[len(m.headings)-1]].level >= m.blocks[i].level {
		m.headings = m.headings[:len(m.headings)-1]
	}
	m.headings, m.section = append(m.headings, i), nil
}

// currentSection returns the epic for the heading that the reader is under, if any.
func (m *markdown) currentSection() *item {
	const maxIntroduction = 4000
	if m.section != nil || len(m.headings) == 0 {
		return m.section
	}
	headings := m.headings
	if len(headings) > 1 && m.blocks[headings[0]].level == 1 && headings[0] == 0 {
		headings = headings[1:] // the file's title
	}
	var titles, texts []string
	for _, i := range headings {
		b := m.blocks[i]
		titles = append(titles, m.file.at(b.title))
		if text := (span{b.end, m.startOf(i + 1)}); text.end-text.start <= maxIntroduction || i == headings[len(headings)-1] {
			texts = append(texts, m.file.prose(text))
		}
	}
	start := m.blocks[headings[len(headings)-1]].start
	m.section = m.newItem(m.file, span{start, start}, cmp.Or(strings.Join(titles, " / "), "#"))
	m.section.Level, m.section.Description = backlog.LevelEpic, paragraphs(texts...)
	return m.section
}

func (m *markdown) startOf(i int) int {
	if i == len(m.blocks) {
		return len(m.file.text)
	}
	return m.blocks[i].start
}
