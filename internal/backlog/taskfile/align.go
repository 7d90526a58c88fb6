package taskfile

import (
	"slices"

	"hench/internal/backlog"
)

// trait is a set of properties, apart from the title, that two versions of a task may share.
type trait uint8

const (
	sameLabel trait = 1 << iota
	sameSection
	sameDetail
	sameState
	samePrevious
	sameNext
)

// likeness is a fingerprint reduced to some traits, for use as a map key.
type likeness struct {
	fingerprint
	previous, next string
}

func likenessOf(fingerprints []fingerprint, i int, traits trait) likeness {
	keep := func(t trait, value string) string {
		if traits&t == 0 {
			return ""
		}
		return value
	}
	a := fingerprints[i]
	l := likeness{fingerprint: fingerprint{
		title: a.title, label: keep(sameLabel, a.label), section: keep(sameSection, a.section),
		detail: keep(sameDetail, a.detail), done: keep(sameState, a.done),
	}}
	if i > 0 {
		l.previous = keep(samePrevious, fingerprints[i-1].title)
	}
	if i+1 < len(fingerprints) {
		l.next = keep(sameNext, fingerprints[i+1].title)
	}
	return l
}

// align returns, for each fingerprint in now, the index of the same task in old, or -1.
// Tasks with the same title are told apart in rounds, by fewer traits in each.
// Tasks that are alike in a round pair up in order, but only if their number is unchanged, since otherwise it is unclear
// which one is new or gone.
func align(old, now []fingerprint) []int {
	from, used := slices.Repeat([]int{-1}, len(now)), make([]bool, len(old))
	if slices.EqualFunc(old, now, func(a, b fingerprint) bool { a.id = ""; return a == b }) {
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
				from[g.now[k]] = g.old[k]
				used[g.old[k]] = true
			}
		}
	}
	for _, traits := range rounds {
		pair(traits, false)
	}
	for _, traits := range []trait{place, sameSection, 0} {
		pair(traits, true)
	}

	// A task that stands where an open task stood, and has most of its words, is the same task reworded.
	for i, next := 0, 0; i < len(now); i++ {
		replacesOpenTask := from[i] < 0 && next < len(old) && !used[next] && old[next].done != "true"
		if replacesOpenTask && old[next].label == now[i].label && backlog.Reworded(old[next].title, now[i].title) {
			from[i] = next
			used[next] = true
		}
		if from[i] >= 0 {
			next = from[i] + 1
		}
	}
	return from
}
