package taskfile

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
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

var planHeading = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\**(?:Task|Iteration)\pZ+(\d[\w.-]*?)\pZ*:(?:\*\*)?\pZ*`)
})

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

func (m *markdown) startsPlanTask(b *block) bool {
	return b.level == 3 && planHeading().MatchString(m.file.at(b.title))
}

func (m *markdown) hasID(b *block) bool {
	id, _ := specKitID(m.file.at(b.title))
	return id != ""
}

func (m *markdown) numberOf(b *block) string {
	number, _ := numberAt(m.file.at(b.title))
	return number
}

// specKitID returns the id that starts a title, as in "**T008a** text", and the length of all before the text.
func specKitID(title string) (id string, length int) {
	text := strings.TrimLeft(title, "*[")
	rest, ok := strings.CutPrefix(text, "T")
	if !ok || rest == "" || !isDigit(rest[0]) {
		return "", 0
	}
	end := 1
	for end < len(text) && (isWordByte(text[end]) || strings.IndexByte(".-", text[end]) >= 0 && end+1 < len(text) && isWordByte(text[end+1])) {
		end++
	}
	return text[:end], len(title) - len(trimSpace(strings.TrimLeft(text[end:], "*]:.")))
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
	if rest = strings.TrimLeft(rest, "*:."); trimSpace(rest) == rest {
		return "", 0
	}
	return number, len(title) - len(trimSpace(rest))
}

func trimSpace(text string) string { return strings.TrimLeftFunc(text, unicode.IsSpace) }

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

func isWordByte(c byte) bool { return isDigit(c) || c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z' }
