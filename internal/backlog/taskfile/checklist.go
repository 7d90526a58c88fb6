package taskfile

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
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
	if d.name = h.format; !isDialect(d.name) {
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
		if m.readChecklist(true); len(d.items) == 0 {
			d.notes = nil
			m.readChecklist(false)
		}
	}
	if len(d.items) > 0 {
		d.notes = append(d.notes, fmt.Sprintf("The task is one of those in `%s`, whose other text may bear on it.", f.name),
			f.prose(span{f.start(), d.items[0].start}))
	}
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

// readChecklist reads a plain list, in which each heading is a stage.
func (m *markdown) readChecklist(setCriteriaAside bool) {
	var section *item
	m.headings, m.stage = nil, 1
	for i, b := range m.blocks {
		switch {
		case b.level > 0:
			if m.enter(i); setCriteriaAside && m.underCriteria() {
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

func nested(b *block) bool { return b.above != nil }

func (m *markdown) underCriteria() bool {
	return slices.ContainsFunc(m.headings, func(i int) bool {
		title := strings.ToLower(oneLine(m.file.at(m.blocks[i].title)))
		return strings.Contains(title, "success criteria") || strings.Contains(title, "acceptance criteria") || strings.Contains(title, "definition of done")
	})
}

// readSpecKit gives each task a stage, which neighbours that are marked [P] share.
func (m *markdown) readSpecKit() {
	var last *item // if it is marked [P]
	sharing := map[string]bool{}
	for i, b := range m.blocks {
		if b.level > 0 {
			m.enter(i)
			continue
		}
		id, length := specKitID(m.file.at(b.title))
		if id == "" || nested(b) {
			continue
		}
		tags, rest := leadingTags(m.file.at(b.title)[length:])
		it := m.addTask(i, b.title.end-b.title.start-len(rest), nested)
		it.label, it.Tags = id, slices.DeleteFunc(slices.Clone(tags), func(tag string) bool { return tag == "P" })

		parallel := len(it.Tags) < len(tags)
		if !parallel || last == nil || last.parent != it.parent || namesAny(rest, sharing) {
			m.stage++
			sharing = map[string]bool{}
		}
		if it.Stage, last, sharing[id] = m.stage, nil, true; parallel {
			last = it
		}
	}
}

// leadingTags splits "[P] [US1] text".
func leadingTags(text string) (tags []string, rest string) {
	for strings.HasPrefix(text, "[") {
		tag, after, _ := strings.Cut(text[1:], "]")
		if strings.Contains(tag, " ") || trimSpace(after) == after && !strings.HasPrefix(after, "[") {
			break
		}
		tags, text = append(tags, tag), trimSpace(after)
	}
	return tags, text
}

func namesAny(text string, ids map[string]bool) bool {
	_, after, _ := strings.Cut(strings.ToUpper(text), "DEPENDS ON")
	return slices.ContainsFunc(strings.FieldsFunc(after, func(r rune) bool { return strings.ContainsRune(" ,;()", r) }), func(word string) bool { return ids[word] })
}

// readNumbered reads Kiro's and OpenSpec's lists, in which 2.1 is a child of 2 at any indent.
func (m *markdown) readNumbered() {
	type entry struct {
		*item
		box *block
	}
	isStep := func(b *block) bool { return m.name == kiro && m.numberOf(b) == "" }
	var open []entry // the last task and its ancestors
	for i, b := range m.blocks {
		if b.level > 0 {
			m.enter(i)
			continue
		}
		if isStep(b) {
			continue
		}
		number, length := numberAt(m.file.at(b.title))
		for len(open) > 0 {
			if top := open[len(open)-1]; len(open) < maxDepth && (strings.HasPrefix(number, top.label+".") || number == "" && b.above == top.box) {
				break
			}
			open = open[:len(open)-1]
		}
		it := m.addTask(i, length, func(b *block) bool { return nested(b) && isStep(b) })
		m.stage++
		it.label, it.Stage, it.Optional = number, m.stage, b.optional
		if len(open) > 0 {
			above := open[len(open)-1]
			it.Optional = it.Optional || above.Optional
			// A parent with details of its own holds work, and goes before its children as one of them.
			if it.parent = above.parent; !above.box.hasDetail {
				it.parent, above.Level, above.Stage, above.closesWithChildren = above.item, backlog.LevelFeature, 0, true
			}
		}
		open = append(open, entry{it, b})
	}
}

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

func (m *markdown) nextHeading(i int) int {
	for i++; i < len(m.blocks) && m.blocks[i].level == 0; {
		i++
	}
	return i
}

func (m *markdown) startOf(i int) int {
	if i == len(m.blocks) {
		return len(m.file.text)
	}
	return m.blocks[i].start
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
