package taskfile

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"hench/internal/backlog"
	"hench/internal/shell"
)

// readTagged reads a JSON file.
// In a file with Task Master's tags, it reads the tag that was asked for, or else the current tag, or else master.
func (d *document) readTagged(top *record, asked string) error {
	f := top.file
	var tags []string
	for _, field := range top.fields {
		if field.isMap && gjson.Get(field.text, "tasks").IsArray() {
			tags = append(tags, field.key)
		}
	}
	if len(tags) == 0 || top.has("tasks") || top.has("userStories") {
		return d.readLists(top)
	}
	state, _ := backlog.ReadFile(filepath.Join(filepath.Dir(f.path), "..", "state.json")) // the file need not exist
	tag := cmp.Or(asked, gjson.GetBytes(state, "currentTag").Str)
	hasMetadata := len(tags) > 1 && top.object(tags[0]).has("metadata")
	if tag == "" && !slices.Contains(tags, "master") && !hasMetadata && !strings.Contains(filepath.ToSlash(f.path), "/.taskmaster/") {
		return d.readLists(top)
	}

	d.tag = cmp.Or(tag, "master")
	if !slices.Contains(tags, d.tag) || len(top.object(d.tag).objects("tasks")) == 0 {
		return fmt.Errorf("%s has no task under the tag %q\nIts tags are %s; name one, as in --tasks %s.",
			f.name, d.tag, strings.Join(tags, ", "), shell.Quote(f.name+"#"+tags[len(tags)-1]))
	}
	for _, other := range top.fields {
		if asked == "" && other.key != d.tag && other.isMap && hasOpenEntry(other.object(f).objects("tasks")) {
			d.reportSkipped(f, other.keyAt, "the tag %q has open tasks too, which are not read; to run them: --tasks %s", other.key, shell.Quote(f.name+"#"+other.key))
		}
	}
	return d.readLists(top.object(d.tag))
}

func hasOpenEntry(entries []*record) bool {
	states := learnStates(entries, namesIn(entries))
	return slices.ContainsFunc(entries, func(r *record) bool {
		status, _ := states.of(r)
		return !status.Closed()
	})
}
