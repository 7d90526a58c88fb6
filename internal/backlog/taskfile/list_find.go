package taskfile

import (
	"cmp"
	"slices"
	"strings"

	"hench/internal/backlog"
	"hench/internal/shell"
)

// list is an array of records, or a map of them by id, that may be tasks.
type list struct {
	owner   *holder
	key     string // empty for the root
	name    string // the key, folded
	at      int
	entries []*record
	keyed   bool // the list is a map by id
	states  states
}

// holder is a record that has lists in it.
type holder struct {
	*record
	above   *holder
	in      *list // the list of which the record is an entry, if any
	label   string
	isGroup bool // the record is one of several groups, such as phases
}

// These are the folded names of lists, the likeliest first. A list in taskLists holds tasks even if it has no marks.
const (
	taskLists  = "userstories tasks stories features"
	otherLists = "todos todo items workitems issues tickets backlog tests testcases requirements steps checklist plan deliverables milestones phases epics"
	// sideLists are not work, though their entries often have a status.
	sideLists = "risks questions openquestions decisions assumptions constraints personas metrics successmetrics changelog history log sessions notes agents dependencies"
)

// findLists returns the lists below a file's root, in the file's order.
func findLists(root *record) (found []*list) {
	var visit func(h *holder)
	add := func(l *list) {
		l.name = fold(l.key)
		l.states = learnStates(l.entries, namesIn(l.entries))
		found = append(found, l)
		if !l.states.none() && l.name != "features" && rankIn(taskLists, l.name) >= 0 {
			return // a list inside a task is part of that task
		}
		for _, entry := range l.entries {
			visit(&holder{record: entry, above: l.owner, in: l, label: cmp.Or(entry.key, l.key, "Tasks"), isGroup: true})
		}
	}
	visit = func(h *holder) {
		onlyGroups := len(h.fields) > 1 && h.holdsOnlyMaps()
		for i := range h.fields {
			f := &h.fields[i]
			switch name := fold(f.key); {
			case rankIn(sideLists, name) >= 0:
			case f.holdsRecords || len(f.list) > 0 && !f.isMap && rankIn(taskLists, name) >= 0:
				add(&list{owner: h, key: f.key, at: f.keyAt, entries: f.objects(h.file)})
			case f.isMap:
				inner := f.object(h.file)
				if entries := inner.markedValues(); entries != nil {
					add(&list{owner: h, key: f.key, at: f.keyAt, entries: entries, keyed: true})
				} else {
					visit(&holder{record: inner, above: h, label: f.key, isGroup: onlyGroups})
				}
			}
		}
	}
	if root.elements != nil {
		add(&list{at: root.start, entries: root.elements})
	} else if entries := root.markedValues(); entries != nil {
		add(&list{at: root.start, entries: entries, keyed: true})
	} else {
		visit(&holder{record: root})
	}
	return found
}

func (r *record) holdsOnlyMaps() bool {
	return !slices.ContainsFunc(r.fields, func(f field) bool { return !f.isMap })
}

// markedValues returns the values of r, if r is a map from ids to records and most of them have a mark.
func (r *record) markedValues() []*record {
	if !r.holdsOnlyMaps() {
		return nil
	}
	values := make([]*record, len(r.fields))
	for i := range r.fields {
		values[i] = r.fields[i].object(r.file)
		values[i].key = r.fields[i].key
	}
	states, marked := learnStates(values, namesIn(values)), 0
	for _, value := range values {
		if states.marks(value) {
			marked++
		}
	}
	if 2*marked <= len(values) {
		return nil
	}
	return values
}

// rank returns a lower number for a list that is likelier to hold the file's tasks, and -1 for a list that cannot.
func (l *list) rank() int {
	marked := !l.states.none()
	task, other := rankIn(taskLists, l.name), rankIn(otherLists, l.name)
	switch {
	case !slices.ContainsFunc(l.entries, func(r *record) bool { return len(r.fields) > 0 }):
		return -1
	case marked && task >= 0:
		return task
	case marked && l.key == "":
		return 99
	case task >= 0:
		return 100 + task
	case marked && other >= 0:
		return 200 + other
	case marked:
		return 300
	case l.key == "":
		return 400
	case other >= 0:
		return 500 + other
	case endsAsTasks(l.name):
		return 600
	default:
		return -1
	}
}

func endsAsTasks(name string) bool {
	return slices.ContainsFunc(strings.Fields(taskLists), func(end string) bool { return strings.HasSuffix(name, end) })
}

// chooseLists returns the likeliest list of tasks, along with the lists of the same name in other groups.
// Where names such as "ui" and "api" say nothing, it returns the neighbouring lists that also have marks.
func chooseLists(found []*list) (chosen []*list) {
	var best *list
	bestRank := 0
	for _, l := range found {
		if rank := l.rank(); rank >= 0 && (best == nil || rank < bestRank || rank == bestRank && l.depth() < best.depth()) {
			best, bestRank = l, rank
		}
	}
	for _, l := range found {
		if best == nil || l.depth() != best.depth() || l.rank() < 0 {
			continue
		}
		isCategory := bestRank >= 200 && !best.states.none() && !l.states.none() && l.owner == best.owner &&
			(bestRank == 300 || best.owner.above != nil)
		if l.name == best.name || isCategory {
			chosen = append(chosen, l)
		}
	}
	if len(chosen) > 1 {
		for _, l := range chosen {
			l.owner.isGroup = l.owner.isGroup || l.owner.above != nil && l.name == best.name && bestRank < 200
		}
	}
	return chosen
}

func (l *list) depth() (depth int) {
	for h := l.owner; h != nil; h = h.above {
		depth++
	}
	return depth
}

// impliedStatus returns the status of an entry that has no mark of its own. Such an entry is closed if its group is.
func (l *list) impliedStatus() backlog.Status {
	for h := l.owner; h != nil; h = h.above {
		if h.in == nil {
			continue
		}
		if status, _ := h.in.states.of(h.record); status.Closed() {
			return status
		}
	}
	return backlog.Pending
}

// reportSkipped warns of text that may be work and is not run, though the file has no fault.
func (d *document) reportSkipped(f *file, offset int, format string, args ...any) {
	d.report(f, offset, format, args...)
	d.problems[len(d.problems)-1].Unread = true
}

// reportOtherLists warns of entries that look like open work, but are not tasks, parts of tasks or groups of tasks.
func (d *document) reportOtherLists(found, chosen []*list) {
	isChosen, holdsChosen := map[*list]bool{}, map[*list]bool{}
	groups := map[*record]bool{}
	for _, l := range chosen {
		isChosen[l] = true
		for h := l.owner; h != nil; h = h.above {
			groups[h.record] = true
			holdsChosen[h.in] = true
		}
	}
	covered := map[*record]bool{} // the records that are tasks, or have been reported
	for _, l := range found {
		skip := isChosen[l]
		for h := l.owner; h != nil; h = h.above {
			skip = skip || covered[h.record]
		}
		for _, entry := range l.entries {
			status, _ := l.states.of(entry)
			switch {
			case skip:
				covered[entry] = true
			case groups[entry] || status.Closed():
			case holdsChosen[l]:
				covered[entry] = true
				d.reportSkipped(entry.file, entry.start, "this entry has no list of %q, as those beside it have, so it is not run; give it one", chosen[0].key)
			case l.looksLikeWork() || len(chosen) == 0 && entry.has("title"):
				skip = true
				covered[entry] = true
				d.reportSkipped(entry.file, l.at, "the list %q looks like work, and is not read; %s", l.key, unreadAdvice(entry.file, chosen))
			}
		}
	}
}

func (l *list) looksLikeWork() bool {
	if !l.states.none() {
		return true
	}
	isPast := slices.ContainsFunc([]string{"completed", "done", "finished"}, func(word string) bool { return strings.HasPrefix(l.name, word) })
	return !isPast && (endsAsTasks(l.name) || rankIn("todos todo backlog issues tickets workitems pending inprogress doing", l.name) >= 0)
}

func unreadAdvice(f *file, chosen []*list) string {
	if len(chosen) == 0 || chosen[0].key == "" {
		return "`hench plan --from " + shell.Quote(f.name) + "` can make tasks of it"
	}
	return "to run its entries, move them into " + literal(chosen[0].key)
}
