package taskfile

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"hench/internal/backlog"
	"hench/internal/shell"
)

// errNoTasks says that a file is in none of the formats, or holds no task.
var errNoTasks = errors.New("holds no task that hench knows")

// hint is what is known of a file before it is read.
type hint struct {
	format string // the dialect to keep to, whatever is added to the file during a run
	tag    string
}

// parse tells a file's format from its content, and reads it.
func parse(f *file, h hint) (*document, error) {
	d := &document{files: []*file{f}}
	text := strings.TrimSpace(f.text[f.start():])
	err := checkLines(f)
	switch {
	case err != nil:
	case strings.Contains(text, "\x00"):
		return nil, fmt.Errorf("%s is not UTF-8 text\nSave it as UTF-8.", f.name)
	case startsAsJSON(text):
		err = d.readJSON(f, h)
	case strings.HasPrefix(strings.ToLower(filepath.Ext(f.path)), ".y"):
		err = d.readYAML(f)
	case strings.HasPrefix(text, "tasks:") || strings.Contains(text, "\ntasks:"):
		err = d.readYAML(f)
		if slices.ContainsFunc(d.items, func(it *item) bool { return it.record != nil && it.record.has("title") }) {
			break
		}
		d = &document{files: d.files} // "tasks:" was only a line of a Markdown file
		if fault := d.readMarkdown(f, h); len(d.items) > 0 {
			err = fault
		}
	default:
		err = d.readMarkdown(f, h)
		if len(d.items) == 0 && text != "" && strings.HasPrefix(filepath.Ext(f.path), ".json") {
			err = d.readJSON(f, h) // this says what is wrong with the JSON
		}
	}
	if err != nil {
		return nil, err
	}
	return d, d.requireTasks(f.name)
}

func (d *document) requireTasks(name string) error {
	if err := backlog.CheckTaskCount(name, len(d.items)); err != nil {
		return err
	}
	switch {
	case slices.ContainsFunc(d.items, (*item).IsUnit):
		return nil
	case len(d.problems) > 0 && d.problems[0].Unread:
		return unreadError{fmt.Errorf("%s %w\n%s", name, errNoTasks, d.problems[0]), d.problems}
	case len(d.problems) > 0:
		return fmt.Errorf("%s %w\n%s", name, errNoTasks, d.problems[0])
	default:
		return fmt.Errorf("%s %w\nWrite one as `- [ ] what to do`, or have `hench plan --from %s` make tasks of it; `hench task --help` lists the formats.", name, errNoTasks, shell.Quote(name))
	}
}
