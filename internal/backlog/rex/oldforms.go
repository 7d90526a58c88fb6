package rex

// errOldForm refuses an edit to an item that is stored in another item's file.
// Older versions of Rex kept a parent in its only child's front matter, and subtasks in their task's body.

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"hench/internal/backlog"
	"hench/internal/core"
	"hench/internal/yamldoc"
)

var errOldForm = errors.New("it shares a file with another item, in an old form; " +
	"edit the file by hand, or make any change with rex, which gives each item its own file")

const parentPrefix = "__parent"

// carried reports whether the entry is a parent in its child's front matter.
func (e *entry) carried() bool {
	r, ok := e.record.(frontRecord)
	return ok && r.prefix != ""
}

// withCarriedParents links own under any ancestors that are stored in its front matter, and returns the outermost entry.
func (fm *frontMatter) withCarriedParents(own *entry) *entry {
	outer := own
	for depth := 1; depth < maxDepth; depth++ {
		prefix := strings.Repeat(parentPrefix, depth)
		if !slices.ContainsFunc(fm.fields, func(f yamldoc.Entry) bool { return unprefixed(f.Key, prefix) == keyID }) {
			break
		}
		parent := fm.entry(prefix)
		parent.nested = []*entry{outer}
		outer = parent
	}
	return outer
}

func prefixed(key, prefix string) string {
	if prefix == "" {
		return key
	}
	return prefix + strings.ToUpper(key[:1]) + key[1:]
}

// unprefixed undoes prefixed. It returns "" for a key that lacks the prefix.
func unprefixed(key, prefix string) string {
	rest, ok := strings.CutPrefix(key, prefix)
	switch {
	case !ok || rest == "":
		return ""
	case prefix == "":
		return key
	}
	return strings.ToLower(rest[:1]) + rest[1:]
}

const (
	subtaskHeading = "## Subtask: "
	idLabel        = "**ID:**"
	statusLabel    = "**Status:**"
	priorityLabel  = "**Priority:**"
	criteriaLabel  = "**Acceptance Criteria**"
)

// inBody reports whether the entry is a subtask in its task's body.
func (e *entry) inBody() bool {
	_, ok := e.record.(sectionRecord)
	return ok
}

// section is the lines from a subtask's heading to the next heading of its rank, or through a rule.
type section []line

func findSections(text string, from int) []section {
	var sections []section
	open := false
	for l := range lines(text, from) {
		if strings.HasPrefix(l.text, "## ") {
			open = strings.HasPrefix(l.text, subtaskHeading)
			if open {
				sections = append(sections, nil)
			}
		}
		if open {
			sections[len(sections)-1] = append(sections[len(sections)-1], l)
			open = l.text != "---"
		}
	}
	return sections
}

// labelled returns the line that starts with the label and the value on it.
func (s section) labelled(label string) (l line, value string, ok bool) {
	for _, l := range s {
		if rest, ok := strings.CutPrefix(l.text, label); ok {
			return l, strings.Trim(rest, " \t`"), true
		}
	}
	return line{}, "", false
}

func subtaskSections(f *file, body int) []*entry {
	if f.own.fields.Level != backlog.LevelTask {
		return nil
	}
	var entries []*entry
	number, counted := 1, 0
	for _, s := range findSections(f.text, body) {
		number, counted = number+strings.Count(f.text[counted:s[0].start], "\n"), s[0].start
		// A section with no id is only a heading that a person wrote.
		if _, id, _ := s.labelled(idLabel); id != "" {
			entries = append(entries, s.entry(core.ItemID(id), number))
		}
	}
	return entries
}

func (s section) entry(id core.ItemID, number int) *entry {
	e := &entry{record: sectionRecord{id}}
	t := &e.fields
	t.ID = id
	t.Level = backlog.LevelSubtask
	t.Status = backlog.Pending
	t.Title = strings.TrimSpace(strings.TrimPrefix(s[0].text, subtaskHeading))
	var description []string
	inCriteria := false
	for i, l := range s[1:] {
		switch {
		case l.text == "---", strings.HasPrefix(l.text, idLabel):
		case strings.HasPrefix(l.text, statusLabel):
			e.read(keyStatus, bareValue(l.text[len(statusLabel):]), number+1+i)
		case strings.HasPrefix(l.text, priorityLabel):
			e.read(keyPriority, bareValue(l.text[len(priorityLabel):]), number+1+i)
		case strings.HasPrefix(l.text, criteriaLabel):
			inCriteria = true
		case !inCriteria:
			description = append(description, l.text)
		case strings.HasPrefix(l.text, "- "):
			t.Criteria = append(t.Criteria, l.text[2:])
		}
	}
	t.Description = strings.TrimSpace(strings.Join(description, "\n"))
	e.finish(number)
	return e
}

// sectionRecord is a subtask in its task's body.
type sectionRecord struct{ id core.ItemID }

func (r sectionRecord) find(text string) (section, error) {
	for _, s := range findSections(text, 0) {
		if _, id, _ := s.labelled(idLabel); id == string(r.id) {
			return s, nil
		}
	}
	return nil, fmt.Errorf("%w: %q", backlog.ErrNoTask, r.id)
}

// set changes a field of the section.
// It ignores time stamps, resolutions and the like, which a section has no place for.
func (r sectionRecord) set(text string, f field) (string, error) {
	s, err := r.find(text)
	if err != nil {
		return "", err
	}
	label := statusLabel
	switch f.key {
	case keyTitle:
		return splice(text, s[0].start, s[0].end, subtaskHeading+oneLine(f.text)), nil
	case keyPriority:
		label = priorityLabel
	case keyStatus:
	case keyDescription, keyCriteria, keyTags, keyBlockedBy:
		return "", errOldForm
	default:
		return text, nil
	}
	if l, _, ok := s.labelled(label); ok {
		return splice(text, l.start, l.start+len(l.text), label+" "+f.text), nil
	}
	l, _, _ := s.labelled(idLabel)
	return splice(text, l.end, l.end, "\n"+label+" "+f.text), nil
}

func (r sectionRecord) remove(text string) (string, error) {
	s, err := r.find(text)
	if err != nil {
		return "", err
	}
	return text[:s[0].start] + text[s[len(s)-1].next:], nil
}
