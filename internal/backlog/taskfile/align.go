package taskfile

import (
	"slices"

	"hench/internal/backlog"
)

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
