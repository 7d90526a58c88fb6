package taskfile

import (
	"path/filepath"
	"slices"
	"strings"
)

// The Markdown dialects.
const (
	checklist  = "Markdown checklist"
	bulletList = "Markdown list"
	plan       = "Markdown plan"
	specKit    = "Spec Kit list"
	kiro       = "Kiro list"
	openSpec   = "OpenSpec list"
)

func isDialect(name string) bool {
	return slices.Contains([]string{checklist, bulletList, plan, specKit, kiro, openSpec}, name)
}

// dialect returns the dialect in which the file's tasks are written.
// For a plan, it also chooses the sections that are tasks.
func (m *markdown) dialect() string {
	var outermost, withID, numbered, dotted, beside int
	var kiroMarks bool
	for _, b := range m.blocks {
		if b.kind != listItem || b.topic == legendTopic {
			continue
		}
		title := m.file.at(b.title)
		label, _ := numberAt(title)
		id, _ := specKitID(title)
		switch above := m.boxAbove(b); {
		case !b.boxed && b.parent == nil && m.markedLists[b.first]:
			beside++
		case !b.boxed:
		case above != nil:
			kiroMarks = kiroMarks || strings.Contains(label, ".") && !strings.Contains(m.numberOf(above), ".") && m.numberOf(above) != ""
		case id != "":
			withID++
		case strings.Contains(label, "."):
			dotted++
		case label != "":
			numbered++
		}
		if b.boxed && m.boxAbove(b) == nil {
			outermost, kiroMarks = outermost+1, kiroMarks || b.optional
		}
	}

	// The file's folder only decides between dialects that the content allows.
	path := filepath.ToSlash(m.file.path)
	kiroMarks = kiroMarks || numbered > 0 && dotted > 0 || strings.Contains(m.file.text, "_Requirements") || strings.Contains(path, "/.kiro/")
	switch {
	case withID > 0 && 3*withID >= outermost:
		return specKit
	case m.chooseSections(false):
		return plan
	case outermost == 0 || beside > outermost && m.topic == workTopic:
		return bulletList
	case strings.Contains(path, "/openspec/changes/"):
		return openSpec
	case kiroMarks && (numbered > 0 && 3*(numbered+dotted) >= outermost || 2*dotted > outermost):
		return kiro
	case 2*dotted > outermost:
		return openSpec
	default:
		return checklist
	}
}

func (m *markdown) numberOf(b *block) string {
	number, _ := numberAt(m.file.at(b.title))
	return number
}

// numberAt returns the number that starts a title, as in "2. text" or "2.1 text", and the offset of the text after it.
func numberAt(title string) (number string, length int) {
	text := strings.TrimLeft(title, "*")
	rest := strings.TrimLeft(text, "0123456789.")
	if rest == text || text[0] == '.' || !strings.Contains(text[:len(text)-len(rest)], ".") {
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

// specKitID returns the id that starts a title, as in "**T008a** text", and the offset of the text after it.
func specKitID(title string) (id string, length int) {
	text := strings.TrimLeft(title, "*[")
	if len(text) < 2 || text[0] != 'T' || !isDigit(text[1]) {
		return "", 0
	}
	end := idEnd(text, 1)
	return text[:end], len(title) - len(trimSpace(strings.TrimLeft(text[end:], "*]:.")))
}

// idEnd returns the end of the id that continues at an offset.
// An id is letters and digits, with any dots or hyphens between them.
func idEnd(text string, end int) int {
	for end < len(text) && (isWordByte(text[end]) || strings.IndexByte(".-", text[end]) >= 0 && end+1 < len(text) && isWordByte(text[end+1])) {
		end++
	}
	return end
}

// leadingTags splits a title such as "[P] [US1] text" into its tags and its text.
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

func dependsOnAny(text string, ids map[string]bool) bool {
	_, after, _ := strings.Cut(strings.ToUpper(text), "DEPENDS ON")
	return slices.ContainsFunc(strings.FieldsFunc(after, func(r rune) bool { return strings.ContainsRune(" ,;()", r) }), func(word string) bool { return ids[word] })
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

func isWordByte(c byte) bool { return isDigit(c) || c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z' }
