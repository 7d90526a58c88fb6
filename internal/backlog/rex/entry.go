package rex

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"hench/internal/backlog"
	"hench/internal/core"
)

// entry is an item as its file has it.
type entry struct {
	fields   backlog.Task // without Place.File, Parent and Children
	progress progress
	record   record
	nested   []*entry // children in the same file
	fault    *fault   // why the item cannot be used
}

// progress holds the fields that go with a status and that a Task lacks.
type progress struct {
	startedAt, completedAt, endedAt  string
	resolutionType, resolutionDetail string
	spelling                         string // the status as front matter spells it, with any quotes
}

// fault is what is wrong at a line of a file.
type fault struct {
	line    int
	message string // the cause and the way forward
}

func brokenEntries(why *fault) []*entry { return []*entry{{fault: why}} }

// record is the place of an item's fields in a file.
type record interface {
	// set returns the file's text with one field changed, added or removed.
	set(text string, f field) (string, error)
}

// rawValue is a field's value as a file spells it. A null reads as empty.
type rawValue interface {
	text() (string, error)
	list() ([]string, error)
	json() (string, error)
}

var (
	errNotText = errors.New("it must be text; put it in double quotes")
	errNotList = errors.New(`it must be a list of texts, such as ["one", "two"]`)
)

// read stores one field in the entry. It ignores the fields that hench does not use.
func (e *entry) read(key string, v rawValue, line int) {
	var err error
	switch t := &e.fields; key {
	case keyID:
		var id string
		id, err = v.text()
		t.ID = core.ItemID(id)
	case keyLevel:
		t.Level, err = readWord(v, backlog.Levels())
	case keyTitle:
		t.Title, err = v.text()
	case keyStatus:
		t.Status, err = readWord(v, backlog.Statuses())
	case keyPriority:
		t.Priority, err = readWord(v, backlog.Priorities())
	case keyTags:
		t.Tags, err = v.list()
	case keyBlockedBy:
		var ids []string
		ids, err = v.list()
		t.BlockedBy = convert[core.ItemID](ids)
	case keyStartedAt:
		e.progress.startedAt, err = v.text()
	case keyCompletedAt:
		e.progress.completedAt, err = v.text()
	case keyEndedAt:
		e.progress.endedAt, err = v.text()
	case keyResolutionType:
		e.progress.resolutionType, err = v.text()
	case keyResolutionDetail:
		e.progress.resolutionDetail, err = v.text()
	case keyFailureReason:
		t.FailureReason, err = v.text()
	case keyCriteria:
		t.Criteria, err = v.list()
	case keyDescription:
		t.Description, err = v.text()
	case keyRequirements:
		t.Requirements, err = readRequirements(v)
	case keyRun:
		var block string
		block, err = v.json()
		if block != "" {
			t.Run = json.RawMessage(block)
		}
	}
	if err != nil {
		e.fail(&fault{line, fmt.Sprintf("field %q: %v", key, err)})
	}
}

// finish checks that the required fields were read.
func (e *entry) finish(line int) {
	t := &e.fields
	t.Place.Line = line
	t.Priority = cmp.Or(t.Priority, backlog.Medium)
	for _, f := range [...][2]string{
		{keyID, string(t.ID)}, {keyLevel, string(t.Level)}, {keyTitle, t.Title}, {keyStatus, string(t.Status)},
	} {
		if strings.TrimSpace(f[1]) == "" {
			e.fail(&fault{line, fmt.Sprintf("the item has no %q; give it an id, a level, a title and a status", f[0])})
		}
	}
}

// fail records a fault, unless the entry has one already.
func (e *entry) fail(why *fault) { e.fault = cmp.Or(e.fault, why) }

func repeatedKey(key string, line, first int) *fault {
	return &fault{line, fmt.Sprintf("field %q is also on line %d; remove one of the two", key, first)}
}

func readRequirements(v rawValue) ([]backlog.Requirement, error) {
	raw, err := v.json()
	if err != nil || raw == "" {
		return nil, err
	}
	var list []backlog.Requirement
	if json.Unmarshal([]byte(raw), &list) != nil {
		return nil, errors.New("it must be a list of objects, each with a title, a category and a priority")
	}
	return list, nil
}

// readWord reads one of a set of words, in any letter case and with any comment after it.
func readWord[W ~string](v rawValue, words []W) (W, error) {
	text, err := v.text()
	text, _, _ = strings.Cut(text, " #")
	text = strings.TrimSpace(text)
	if err != nil || text == "" {
		return "", err
	}
	word := W(strings.ToLower(text))
	return word, checkWord(word, words)
}

func checkWord[W ~string](word W, words []W) error {
	if slices.Contains(words, word) {
		return nil
	}
	return fmt.Errorf("%.60q is unknown; use one of %s", word, strings.Join(convert[string](words), ", "))
}

func convert[To, From ~string](from []From) []To {
	var to []To
	for _, s := range from {
		to = append(to, To(s))
	}
	return to
}
