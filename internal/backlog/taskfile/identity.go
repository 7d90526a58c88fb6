package taskfile

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash/crc32"
	"strconv"
	"strings"

	"hench/internal/backlog"
	"hench/internal/core"
)

// anchor is what tells a task with no id of its own from others, in one version of a file.
type anchor struct {
	id      core.ItemID
	title   string
	label   string
	section string // a digest of the heading
	detail  string // and of the text under the title
	done    string
}

func (it *item) anchor() anchor {
	digest := func(text string) string { return strconv.FormatUint(uint64(crc32.ChecksumIEEE([]byte(text))), 36) }
	a := anchor{id: it.ID, title: it.Title, label: it.label, done: strconv.FormatBool(it.Status == backlog.Completed)}
	if it.slots == nil {
		a.title, a.done = "# "+a.title, ""
	}
	if it.parent != nil {
		a.section = digest(it.parent.Title)
	}
	a.detail = digest(strings.ReplaceAll(strings.ReplaceAll(it.Description, "[x]", "[ ]"), "[X]", "[ ]"))
	return a
}

// identify gives an id to each item that has none, and returns their anchors. An item that is among the known
// anchors keeps its id. Another takes its label or a digest of its title, and a count if that is taken.
func (d *document) identify(known []anchor) []anchor {
	taken := make(map[core.ItemID]bool, len(d.items))
	var items []*item
	var anchors []anchor
	for _, it := range d.items {
		if it.ID != "" {
			taken[it.ID] = true
		} else {
			items, anchors = append(items, it), append(anchors, it.anchor())
		}
	}
	for i, from := range align(known, anchors) {
		if from >= 0 && !taken[known[from].id] {
			anchors[i].id, taken[known[from].id] = known[from].id, true
		}
	}

	counts, labels := map[string]int{}, map[string]*item{}
	for i, it := range items {
		a := &anchors[i]
		if first := labels[a.label]; first == nil {
			labels[a.label] = it
		} else if a.label != "" && !it.Status.Closed() {
			d.report(it.file, it.start, "the number %s is used at line %d too; give each task its own", a.label, first.Place.Line)
		}
		base := a.label
		if base == "" && a.id == "" {
			sum := sha256.Sum256([]byte(a.title))
			base = hex.EncodeToString(sum[:4])
		}
		for a.id == "" {
			id := core.ItemID(base)
			counts[base]++
			if counts[base] > 1 {
				id = core.ItemID(fmt.Sprint(base, "-", counts[base]))
			}
			if !taken[id] {
				a.id, taken[id] = id, true
			}
		}
		it.ID = a.id
	}
	return anchors
}

func encodeAnchors(anchors []anchor) string {
	var text strings.Builder
	for _, a := range anchors {
		text.WriteString(string(a.id) + "\t" + a.section + "\t" + a.detail + "\t" + a.done + "\t" + a.title + "\n")
	}
	return text.String()
}

func decodeAnchors(text string) []anchor {
	var anchors []anchor
	for line := range strings.Lines(text) {
		if parts := strings.Split(strings.TrimSuffix(line, "\n"), "\t"); len(parts) == 5 {
			anchors = append(anchors, anchor{id: core.ItemID(parts[0]), section: parts[1], detail: parts[2], done: parts[3], title: parts[4]})
		}
	}
	return anchors
}
