package taskfile

import (
	"path/filepath"
	"slices"
	"strings"
	"unicode"
)

// The Markdown dialects.
const (
	checklist = "Markdown checklist"
	plan      = "ralphex plan"
	specKit   = "Spec Kit list"
	kiro      = "Kiro list"
	openSpec  = "OpenSpec list"
)

func (m *markdown) dialect() string {
	var outermost, withID, numbered, dotted int
	var inPlanTask, kiroMarks bool
	for _, b := range m.blocks {
		title := m.file.at(b.title)
		if b.level > 0 {
			inPlanTask = m.startsPlanTask(b) || inPlanTask && b.level > 2
			continue
		}
		if inPlanTask && !m.hasID(b) {
			return plan
		}
		label, _ := numberAt(title)
		if b.above != nil {
			kiroMarks = kiroMarks || strings.Contains(label, ".") && !strings.Contains(m.numberOf(b.above), ".") && m.numberOf(b.above) != ""
			continue
		}
		switch outermost++; {
		case m.hasID(b):
			withID++
		case strings.Contains(label, "."):
			dotted++
		case label != "":
			numbered++
		}
		kiroMarks = kiroMarks || b.optional
	}

	// The folder decides only between readings that the content allows.
	path := filepath.ToSlash(m.file.path)
	kiroMarks = kiroMarks || numbered > 0 && dotted > 0 || strings.Contains(m.file.text, "_Requirements") || strings.Contains(path, "/.kiro/")
	switch {
	case withID > 0 && 3*withID >= outermost:
		return specKit
	case strings.Contains(path, "/openspec/changes/"):
		return openSpec
	case numbered > 0 && 3*(numbered+dotted) >= outermost && kiroMarks:
		return kiro
	case dotted > 0 && 2*dotted > outermost && kiroMarks:
		return kiro
	case dotted > 0 && 2*dotted > outermost:
		return openSpec
	default:
		return checklist
	}
}

func isDialect(name string) bool {
	return slices.Contains([]string{checklist, plan, specKit, kiro, openSpec}, name)
}

func trimSpace(text string) string { return strings.TrimLeftFunc(text, unicode.IsSpace) }

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

func isWordByte(c byte) bool { return isDigit(c) || c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z' }
