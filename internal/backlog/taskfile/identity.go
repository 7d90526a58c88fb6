package taskfile

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash/crc32"
	"slices"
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
			if counts[base]++; counts[base] > 1 {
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

// trait is something that two versions of a task may have in common, beside their title.
type trait uint8

const (
	sameLabel trait = 1 << iota
	sameSection
	sameDetail
	sameState
	samePrevious
	sameNext
)

// likeness is an anchor cut down to some traits.
type likeness struct {
	anchor
	previous, next string
}

func likenessOf(anchors []anchor, i int, traits trait) likeness {
	keep := func(t trait, value string) string {
		if traits&t == 0 {
			return ""
		}
		return value
	}
	a := anchors[i]
	l := likeness{anchor: anchor{
		title: a.title, label: keep(sameLabel, a.label), section: keep(sameSection, a.section),
		detail: keep(sameDetail, a.detail), done: keep(sameState, a.done),
	}}
	if i > 0 {
		l.previous = keep(samePrevious, anchors[i-1].title)
	}
	if i+1 < len(anchors) {
		l.next = keep(sameNext, anchors[i+1].title)
	}
	return l
}

// align returns, for each anchor of now, the index of the same task in old, or -1.
//
// Tasks with one title are told apart by ever fewer traits. Those alike in the traits of a round pair up in order,
// but only if there are as many as there were, since otherwise it is unclear which is new or gone.
func align(old, now []anchor) []int {
	from, used := slices.Repeat([]int{-1}, len(now)), make([]bool, len(old))
	if slices.EqualFunc(old, now, func(a, b anchor) bool { a.id = ""; return a == b }) {
		for i := range from {
			from[i] = i
		}
		return from
	}
	const place = sameLabel | sameSection | sameDetail
	rounds := []trait{
		place | sameState | samePrevious | sameNext, place | sameState, place | samePrevious | sameNext, place,
		place | samePrevious, place | sameNext, place | sameState,
		sameLabel, sameSection | sameDetail, sameSection, sameDetail | sameState, sameDetail, 0,
	}
	pair := func(traits trait, uneven bool) {
		type group struct{ old, now []int }
		groups := map[likeness]*group{}
		for i := range old {
			if used[i] {
				continue
			}
			l := likenessOf(old, i, traits)
			if groups[l] == nil {
				groups[l] = &group{}
			}
			groups[l].old = append(groups[l].old, i)
		}
		for i := 0; i < len(now) && len(groups) > 0; i++ {
			if from[i] >= 0 {
				continue
			}
			if g := groups[likenessOf(now, i, traits)]; g != nil {
				g.now = append(g.now, i)
			}
		}
		for _, g := range groups {
			for k := 0; k < min(len(g.old), len(g.now)) && (uneven || len(g.old) == len(g.now)); k++ {
				from[g.now[k]], used[g.old[k]] = g.old[k], true
			}
		}
	}
	for _, traits := range rounds {
		pair(traits, false)
	}
	for _, traits := range []trait{place, sameSection, 0} {
		pair(traits, true)
	}

	// A line that stands where an open task stood, and has most of its words, is that task reworded.
	for i, next := 0, 0; i < len(now); i++ {
		if from[i] < 0 && next < len(old) && !used[next] && old[next].done != "true" && old[next].label == now[i].label && backlog.Reworded(old[next].title, now[i].title) {
			from[i], used[next] = next, true
		}
		if from[i] >= 0 {
			next = from[i] + 1
		}
	}
	return from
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
