package taskfile

import (
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"hench/internal/backlog"
)

// addedTick is what completion adds to a task that has no mark.
// It is not [x], since one box would turn the file into a checklist.
// No open mark turns into it, so reopening knows to remove it.
const addedTick = "✓"

// markPairs lists open marks, each with the done mark that completion turns it into.
// A mark is the text inside a box, a sign such as ⬜, or a state in words.
var markPairs = [...][2]string{
	{" ", "x"}, {"⬜", "✅"}, {"☐", "☑"}, {"🔲", "✔"},
	{"todo", "done"}, {"not started", "complete"}, {"pending", "completed"}, {"open", "closed"}, {"planned", "implemented"},
	{"to do", "finished"}, {"待办", "完成"}, {"未开始", "已完成"}, {"未着手", "完了"},
	{"pendiente", "completado"}, {"pendente", "concluído"}, {"offen", "erledigt"},
}

var spellings = sync.OnceValue(func() map[string]backlog.Status {
	all := map[string]backlog.Status{}
	for status, marks := range map[backlog.Status]string{
		backlog.Pending: ",~,/,>,□,◻,⚪,○,◐,🔄,🚧,⏳,:construction:,:white_large_square:,in progress,in-progress,in_progress,wip,doing,started,ongoing,partial,partially," +
			"ready,backlog,not done,not yet started,not implemented,not_started,not-started,to-do,incomplete,进行中,未完成",
		backlog.Completed: addedTick + ",v,☒,√,:heavy_check_mark:,:white_check_mark:,shipped,merged,fixed,resolved",
		backlog.Blocked:   "blocked,on hold,in review",
		backlog.Deferred:  "deferred,postponed,paused,future",
		backlog.Cancelled: "❌,cancelled,canceled,skipped,dropped,obsolete,superseded,wontfix,won't do,won't fix",
	} {
		for mark := range strings.SplitSeq(marks, ",") {
			all[mark] = status
		}
	}
	for _, pair := range markPairs {
		all[pair[0]] = backlog.Pending
		all[pair[1]] = backlog.Completed
	}
	return all
})

// plainMark drops the case, spaces and emoji selector of a mark.
func plainMark(mark string) string { return strings.ToLower(strings.Trim(mark, " \u00A0\uFE0F")) }

// meaning returns the status that a mark stands for, or "" if hench does not know the mark.
func meaning(mark string) backlog.Status { return spellings()[plainMark(mark)] }

func isWord(mark string) bool {
	first, size := utf8.DecodeRuneInString(mark)
	return unicode.IsLetter(first) && size < len(strings.TrimSpace(mark))
}

// respell returns the done or the open counterpart of a mark, in the same case and style.
func respell(mark string, done bool) string {
	plain := plainMark(mark)
	at := slices.IndexFunc(markPairs[:], func(pair [2]string) bool { return pair[0] == plain || pair[1] == plain })
	pair := markPairs[max(at, 0)]
	switch {
	case at >= 0:
	case isWord(mark):
		pair = [2]string{"todo", "done"}
	case len(plain) > 1:
		pair = [2]string{"⬜", "✅"}
	}
	respelt := pair[0]
	if done {
		respelt = pair[1]
	}
	switch {
	case !isWord(mark) && strings.HasSuffix(mark, "\uFE0F"):
		return respelt + "\uFE0F"
	case !isWord(mark) || mark == plain:
		return respelt
	case mark == strings.ToUpper(mark):
		return strings.ToUpper(respelt)
	default:
		return strings.NewReplacer(" s", " S", " d", " D").Replace(strings.ToUpper(respelt[:1]) + respelt[1:])
	}
}

// boxAt returns the lengths of the box that starts a text and of the mark inside it, or zeros.
// A star after the box makes it optional.
func boxAt(text string) (mark, length int, optional bool) {
	inner, _, closed := strings.Cut(text[:min(len(text), 12)], "]")
	inner, opened := strings.CutPrefix(inner, "[")
	plain := plainMark(inner)
	r, size := utf8.DecodeRuneInString(plain)
	if !opened || !closed || size < len(plain) || r != 'x' && inner != "v" && (unicode.IsLetter(r) || unicode.IsDigit(r)) {
		return 0, 0, false
	}
	rest := text[len(inner)+2:]
	for _, star := range [...]string{"* ", `\* `} {
		if strings.HasPrefix(rest, star) {
			return len(inner), len(inner) + 2 + len(star), true
		}
	}
	next, _ := utf8.DecodeRuneInString(rest)
	if strings.ContainsRune("([:", next) || inner == "" && !unicode.IsSpace(next) { // a link, or a type such as []byte
		return 0, 0, false
	}
	return len(inner), len(inner) + 2, false
}

// marksAt returns the marks that start a span, skipping punctuation, as in "**✅ Done**". At most one of them is a word.
func (f *file) marksAt(s span) (marks []span) {
	const maxGap = 12
	hasWord := false
	for at, gap := s.start, 0; at < s.end && gap < maxGap && len(marks) < 3; {
		text := f.text[at:s.end]
		r, size := utf8.DecodeRuneInString(text)
		if mark, length, _ := boxAt(text); length > 0 {
			marks = append(marks, span{at + 1, at + 1 + mark})
			at += length
			gap = 0
		} else if length := stateAt(text); length > 0 && (!hasWord || !unicode.IsLetter(r)) {
			marks = append(marks, span{at, at + length})
			at += length
			gap = 0
			hasWord = hasWord || unicode.IsLetter(r)
		} else if isAlphanumeric(r) {
			break
		} else {
			at, gap = at+size, gap+1
		}
	}
	return marks
}

// stateAt returns the length of the sign or the words that start a text and spell a state, or 0.
func stateAt(text string) int {
	first, size := utf8.DecodeRuneInString(text)
	if !unicode.IsLetter(first) {
		if first == ':' { // GitHub's name for a sign
			size = strings.IndexByte(text[1:min(len(text), 24)], ':') + 2
		}
		if size < 3 || spellings()[text[:size]] == "" {
			return 0
		}
		return len(text) - len(strings.TrimPrefix(text[size:], "\uFE0F"))
	}
	longest := 0
	for at, r := range text[:min(len(text), 18)] + " " {
		if !isAlphanumeric(r) && r != '_' && at > 1 && at < 18 && spellings()[strings.ToLower(text[:at])] != "" {
			longest = at
		}
	}
	return longest
}

// leadingMarks returns the marks that start a title, and the rest of the title.
// A word counts as a mark only in capitals or in brackets.
func (f *file) leadingMarks(title span) (marks []span, rest span) {
	rest = title
	for _, mark := range f.marksAt(title) {
		if text := f.at(mark); isWord(text) && (text != strings.ToUpper(text) || text == strings.ToLower(text)) && !f.inBrackets(mark) {
			break
		}
		marks = append(marks, mark)
		rest.start = title.end - len(strings.TrimLeft(f.text[mark.end:title.end], "]`\\):—–- \t"))
	}
	return marks, rest
}

func (f *file) inBrackets(mark span) bool {
	after := f.text[mark.end:]
	return strings.HasSuffix(f.text[:mark.start], "[") && strings.HasPrefix(after, "]") && !strings.HasPrefix(after, "](")
}

// trailingMarks returns the marks that end a title, as in "Basket ✅", "Basket (done 2031-04-01)" and "Basket — DONE", and the rest of it.
func (f *file) trailingMarks(title span) (marks []span, rest span) {
	const reach = 200
	for at := max(title.start+1, title.end-reach); at < title.end; at++ {
		if f.text[at-1] != ' ' && f.text[at] < utf8.RuneSelf || !utf8.RuneStart(f.text[at]) {
			continue
		}
		r, _ := utf8.DecodeRuneInString(f.text[at:])
		isCapitals := at+1 < title.end && unicode.IsUpper(r) && unicode.IsUpper(rune(f.text[at+1])) && !strings.HasSuffix(f.text[:at], "NOT ")
		if isAlphanumeric(r) && !isCapitals || strings.ContainsRune("`\"'&+/→", r) {
			continue
		}
		if marks = f.marksAt(span{at, title.end}); len(marks) == 0 {
			continue
		}
		after := strings.TrimLeft(f.text[marks[len(marks)-1].end:title.end], " *_])")
		if next, _ := utf8.DecodeRuneInString(after); !unicode.IsLetter(next) && next != '`' && next != '/' {
			return marks, span{title.start, title.start + len(strings.TrimRight(f.text[title.start:at], " "))}
		}
	}
	return nil, title
}

// statusAt returns where the value of a field such as "**Status:** done" starts in a line, or 0.
func statusAt(line string) int {
	line = line[:min(len(line), 200)]
	for _, key := range [...]string{"Status", "status", "STATUS", "状态", "Estado", "Statut", "Статус"} {
		before, after, found := strings.Cut(line, key)
		last, _ := utf8.DecodeLastRuneInString(strings.TrimRight(before, " "))
		value := strings.TrimLeft(after, "*_ ）")
		if colon, size := utf8.DecodeRuneInString(value); found && !isAlphanumeric(last) && !strings.ContainsRune("`{(,", last) && strings.ContainsRune(":：", colon) {
			return len(line) - len(value) + size
		}
	}
	return 0
}

func isAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
