package taskfile

import (
	"strings"

	"hench/internal/backlog"
)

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
			it.parent = above.parent
			if !above.box.hasDetail {
				it.parent, above.Level, above.Stage, above.closesWithChildren = above.item, backlog.LevelFeature, 0, true
			}
		}
		open = append(open, entry{it, b})
	}
}

func (m *markdown) numberOf(b *block) string {
	number, _ := numberAt(m.file.at(b.title))
	return number
}

// numberAt returns the number that starts a title, as in "2. text" or "2.1 text", and the length of all before the text.
func numberAt(title string) (number string, length int) {
	text := strings.TrimLeft(title, "*")
	if text == "" || !isDigit(text[0]) {
		return "", 0
	}
	rest := strings.TrimLeft(text, "0123456789.")
	if !strings.Contains(text[:len(text)-len(rest)], ".") {
		return "", 0
	}
	if rest != "" && rest[0] >= 'a' && rest[0] <= 'z' { // as in 2.1a
		rest = rest[1:]
	}
	number = strings.TrimRight(text[:len(text)-len(rest)], ".")
	rest = strings.TrimLeft(rest, "*:.")
	if trimSpace(rest) == rest {
		return "", 0
	}
	return number, len(title) - len(trimSpace(rest))
}
