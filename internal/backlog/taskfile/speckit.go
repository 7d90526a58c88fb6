package taskfile

import (
	"slices"
	"strings"
)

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
		it.Stage, sharing[id] = m.stage, true
		last = nil
		if parallel {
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

func (m *markdown) hasID(b *block) bool {
	id, _ := specKitID(m.file.at(b.title))
	return id != ""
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
