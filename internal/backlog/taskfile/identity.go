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

// fingerprint is what identifies a task that has no id of its own, in one version of a file.
type fingerprint struct {
	id      core.ItemID
	title   string
	label   string
	section string // a digest of the heading
	detail  string // a digest of the text under the title
	done    string
}

func (it *item) fingerprint() fingerprint {
	digest := func(text string) string { return strconv.FormatUint(uint64(crc32.ChecksumIEEE([]byte(text))), 36) }
	a := fingerprint{id: it.ID, title: it.Title, label: it.label, done: strconv.FormatBool(it.Status == backlog.Completed)}
	if it.indicators == nil {
		a.title = "# " + a.title
		a.done = ""
	}
	if it.parent != nil {
		a.section = digest(it.parent.Title)
	}
	a.detail = digest(strings.ReplaceAll(strings.ReplaceAll(it.Description, "[x]", "[ ]"), "[X]", "[ ]"))
	return a
}

// identify gives an id to each item that has none, and returns the fingerprints of those items.
// An item that matches a known fingerprint keeps its id.
// Any other gets its label or a digest of its title, with a count added if that is taken.
func (d *document) identify(known []fingerprint) []fingerprint {
	taken := make(map[core.ItemID]bool, len(d.items))
	var items []*item
	var fingerprints []fingerprint
	for _, it := range d.items {
		if it.ID != "" {
			taken[it.ID] = true
		} else {
			items, fingerprints = append(items, it), append(fingerprints, it.fingerprint())
		}
	}
	for i, from := range align(known, fingerprints) {
		if from >= 0 && !taken[known[from].id] {
			fingerprints[i].id = known[from].id
			taken[known[from].id] = true
		}
	}

	counts, labels := map[string]int{}, map[string]*item{}
	for i, it := range items {
		a := &fingerprints[i]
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
				a.id = id
				taken[id] = true
			}
		}
		it.ID = a.id
	}
	return fingerprints
}

func encodeFingerprints(fingerprints []fingerprint) string {
	var text strings.Builder
	for _, a := range fingerprints {
		text.WriteString(string(a.id) + "\t" + a.section + "\t" + a.detail + "\t" + a.done + "\t" + a.title + "\n")
	}
	return text.String()
}

func decodeFingerprints(text string) []fingerprint {
	var fingerprints []fingerprint
	for line := range strings.Lines(text) {
		if parts := strings.Split(strings.TrimSuffix(line, "\n"), "\t"); len(parts) == 5 {
			fingerprints = append(fingerprints, fingerprint{id: core.ItemID(parts[0]), section: parts[1], detail: parts[2], done: parts[3], title: parts[4]})
		}
	}
	return fingerprints
}
