package taskfile

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"hench/internal/backlog"
)

// The folded words for each status.
const (
	openWords      = "pending todo open new ready available planned notstarted unstarted backlog queued next incomplete notdone notimplemented unimplemented failing failed fail untested nottested"
	startedWords   = "inprogress doing active started claimed assigned wip partial ongoing"
	doneWords      = "done completed complete closed finished passing passed pass passes implemented resolved fixed shipped merged verified"
	blockedWords   = "blocked review inreview needsreview waiting"
	deferredWords  = "deferred postponed onhold paused later"
	cancelledWords = "cancelled canceled skipped wontdo wontfix dropped obsolete abandoned rejected superseded"

	flagNames = "passes completed done complete passed passing pass finished iscompleted iscomplete isdone implemented checked resolved closed"
)

// statusOfWord returns the status that a word stands for, or "" if hench does not know the word.
func statusOfWord(word string) backlog.Status {
	switch folded := fold(word); {
	case word == "" || rankIn(openWords, folded) >= 0 || rankIn(startedWords, folded) >= 0:
		return backlog.Pending
	case rankIn(doneWords, folded) >= 0:
		return backlog.Completed
	case rankIn(blockedWords, folded) >= 0:
		return backlog.Blocked
	case rankIn(deferredWords, folded) >= 0:
		return backlog.Deferred
	case rankIn(cancelledWords, folded) >= 0:
		return backlog.Cancelled
	default:
		return ""
	}
}

// statusOfFlag returns the status that a flag's value stands for, or "" if it says neither yes nor no.
// A date counts as done.
func statusOfFlag(value string) backlog.Status {
	switch strings.ToLower(value) {
	case "true", "yes", "1":
		return backlog.Completed
	case "false", "no", "0", "":
		return backlog.Pending
	}
	if _, err := time.Parse(time.DateOnly, value[:min(len(value), len(time.DateOnly))]); err == nil {
		return backlog.Completed
	}
	return ""
}

// states is how the records of a list say what is done: by a flag, a status word or both.
type states struct {
	flags      []string // the keys of flags; a record's first one counts
	yes, no    string   // the values of a flag, as the file spells them
	status     string
	done, open string
	isJSON     bool
}

func learnStates(records []*record, names fieldNames) states {
	s := states{status: names.first("status state"), isJSON: len(records) > 0 && records[0].isJSON}
	for _, key := range names.all(flagNames) {
		// Beside a status, `completed` may be a date and `passes` a count.
		if s.status == "" || slices.ContainsFunc(records, func(r *record) bool { return rankIn("true false yes no", strings.ToLower(r.text(key))) >= 0 }) {
			s.flags = append(s.flags, key)
		}
	}
	if s.none() {
		s.status = statusByValues(records, names)
	}
	s.learnFlagValues(records)
	s.learnWords(records)
	return s
}

// statusByValues finds a status under another key, such as "stage" or "test_status".
func statusByValues(records []*record, names fieldNames) string {
	isStatus := map[string]bool{}
	for _, r := range records {
		for _, f := range r.fields {
			if so, seen := isStatus[f.key]; f.text != "" && (so || !seen) {
				isStatus[f.key] = len(f.text) < 20 && statusOfWord(f.text) != ""
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		mayBe := strings.HasSuffix(name, "status") || rankIn("stage progress result column lane", name) >= 0
		if mayBe && isStatus[names[name]] {
			return names[name]
		}
	}
	return ""
}

// defaultStates returns the mark for a list that has none.
// It chooses the mark that the likeliest tool for such a list reads.
func defaultStates(l *list, names fieldNames) states {
	s := states{isJSON: l.entries[0].isJSON}
	switch {
	case l.name == "tasks" && s.isJSON && names["id"] != "" && names["parallelgroup"] == "":
		s.status = "status"
	case l.name == "tasks":
		s.flags = []string{"completed"}
	default:
		s.flags = []string{"passes"}
	}
	s.learnFlagValues(nil)
	s.learnWords(nil)
	return s
}

func (s *states) learnFlagValues(records []*record) {
	s.yes = "true"
	s.no = "false"
	for _, r := range records {
		key := r.first(s.flags)
		for _, pair := range [][2]string{{"true", "false"}, {"yes", "no"}, {"1", "0"}} {
			if value := strings.ToLower(r.text(key)); value == pair[0] || value == pair[1] {
				s.yes = s.spellLike(r, key, pair[0])
				s.no = s.spellLike(r, key, pair[1])
				return
			}
		}
	}
}

// learnWords finds the list's words for open and done.
// The word for done is the commonest in use, or else the opposite of the word for open.
func (s *states) learnWords(records []*record) {
	counts := map[string]int{}
	var done, open, sample *record
	for _, r := range records {
		word := r.text(s.status)
		if word == "" {
			continue
		}
		counts[word]++
		sample = cmp.Or(sample, r)
		switch {
		case rankIn(doneWords, fold(word)) >= 0 && (done == nil || counts[word] > counts[done.text(s.status)]):
			done = r
		case open == nil && rankIn(openWords, fold(word)) >= 0:
			open = r
		}
	}
	doneWord, openWord := "done", "pending"
	for _, pair := range [][2]string{{"passing", "failing"}, {"passed", "failed"}, {"pass", "fail"}, {"closed", "open"}, {"complete", "incomplete"}} {
		if open != nil && fold(open.text(s.status)) == pair[1] || done != nil && fold(done.text(s.status)) == pair[0] && pair[0] != "complete" {
			doneWord, openWord = pair[0], pair[1]
		}
	}
	s.done = s.spellLike(sample, s.status, doneWord)
	s.open = s.spellLike(sample, s.status, openWord)
	if done != nil {
		s.done = s.quoteLike(done, s.status, done.text(s.status))
	}
	if open != nil {
		s.open = s.quoteLike(open, s.status, open.text(s.status))
	}
}

// spellLike gives a word the case and the quotes of a record's value. The record may be nil.
func (s *states) spellLike(r *record, key, word string) string {
	if r != nil {
		like := r.text(key)
		switch lower := strings.ToLower(like); {
		case like == lower:
		case like == strings.ToUpper(like):
			word = strings.ToUpper(word)
		case like[0] != lower[0]:
			word = strings.ToUpper(word[:1]) + word[1:]
		}
	}
	return s.quoteLike(r, key, word)
}

func (s *states) quoteLike(r *record, key, word string) string {
	var like string
	if r != nil {
		like = r.file.at(r.place(key).span)
	}
	switch {
	case strings.HasPrefix(like, "'") && !strings.Contains(word, "'"):
		return "'" + word + "'"
	case strings.HasPrefix(like, `"`), s.isJSON && key == s.status, strings.ContainsAny(word, "'#:,[]{}\n"):
		return literal(word)
	default:
		return word
	}
}

func (s *states) none() bool { return len(s.flags) == 0 && s.status == "" }

func (s *states) keys() []string { return append(slices.Clone(s.flags), s.status) }

// marks reports whether a record has a mark of its own.
func (s *states) marks(r *record) bool { return r.has(s.status) || r.first(s.flags) != "" }

// otherWords returns the list's spellings of deferred, cancelled and blocked, or nil if it is not known to have them.
func (s *states) otherWords() map[backlog.Status]string {
	if len(s.flags) > 0 || s.open != `"pending"` || s.done != `"done"` { // only Task Master's words are known to include these
		return nil
	}
	return map[backlog.Status]string{backlog.Deferred: `"deferred"`, backlog.Cancelled: `"cancelled"`, backlog.Blocked: `"blocked"`}
}

// of returns a record's status, or else the key whose value hench does not know.
// A record is done if either its flag or its status says so.
func (s *states) of(r *record) (status backlog.Status, unknown string) {
	flagKey := r.first(s.flags)
	flag, word := statusOfFlag(r.text(flagKey)), statusOfWord(r.text(s.status))
	switch {
	case flag == backlog.Completed || word == backlog.Completed:
		return backlog.Completed, ""
	case flag == "":
		return "", flagKey
	case word == "":
		return "", s.status
	default:
		return word, ""
	}
}

func (d *document) readState(it *item, s states) {
	r := it.record
	status, unknown := s.of(r)
	it.Status = status
	switch flagKey := r.first(s.flags); {
	case status == "" && unknown == s.status:
		d.blockUnknown(it, unknown, strings.Trim(s.open, `"'`)+" or "+strings.Trim(s.done, `"'`))
	case status == "":
		d.blockUnknown(it, unknown, s.yes+" or "+s.no)
	case status == backlog.Completed && r.text(flagKey) != "" && statusOfFlag(r.text(flagKey)) == backlog.Pending:
		d.report(it.file, r.place(flagKey).start, "%q has the %s %q, so it counts as done, though %s is %s; make the two agree",
			it.Title, s.status, r.text(s.status), flagKey, r.text(flagKey))
	}
}

// indicators returns the flag and the status that a record has. If it has neither, it returns the place for a new one.
func (s *states) indicators(r *record, status backlog.Status) (indicators []indicator) {
	flagKey := r.first(s.flags)
	if !s.marks(r) && len(s.flags) > 0 {
		flagKey = s.flags[0]
	}
	isDone := status == backlog.Completed
	if flagKey != "" {
		indicators = append(indicators, indicator{name: "flag", place: r.place(flagKey), ticked: isDone, done: s.yes, open: s.no})
	}
	if s.status != "" && (flagKey == "" || r.has(s.status)) {
		indicators = append(indicators, indicator{name: "status", place: r.place(s.status), ticked: isDone, done: s.done, open: s.open})
	}
	return indicators
}
