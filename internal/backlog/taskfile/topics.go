package taskfile

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"hench/internal/backlog"
)

// topic is what a heading, or a label such as "Next steps:", says of the lists under it.
type topic uint8

const (
	noTopic topic = iota
	criteriaTopic
	checksTopic // criteria by a looser name, whose boxes are tasks in a checklist
	legendTopic
	notesTopic
	doneTopic
	workTopic
)

// topicWords gives the phrases that set each topic.
// The rows are tried in order, and a row applies only to a title of at most maxWords words.
var topicWords = [...]struct {
	topic    topic
	maxWords int
	phrases  []string
}{
	{checksTopic, 5, []string{
		"criteria", "acceptance", "verification", "verify", "validation", "done when", "dod", "success metrics", "验收标准", "验收",
		"testing checklist", "test checklist", "qa checklist", "review checklist", "deployment checklist", "phase checklist",
	}},
	{legendTopic, 4, []string{"legend", "status key", "图例", "凡例", "leyenda", "legenda", "légende", "legende"}},
	{notesTopic, 6, []string{"out of scope", "non goals", "won t", "not doing", "not planned", "rejected", "fora de escopo", "fuera de alcance"}},
	{workTopic, 6, []string{"not", "to be", "remaining", "remains", "outstanding", "what s left", "next"}},
	{doneTopic, 3, []string{
		"done", "completed", "finished", "shipped", "implemented", "resolved", "fixed", "applied", "archive", "changelog", "已完成", "完了",
		"hecho", "hechas", "completado", "completadas", "feito", "concluído", "concluídas", "terminé", "terminées", "erledigt", "сделано", "готово",
	}},
	{notesTopic, 3, []string{
		"note", "notes", "references", "links", "resources", "overview", "summary", "context", "background", "review", "results", "goal", "description", "files", "contents", "status",
		"conventions", "rules", "principles", "constraints", "assumptions", "decisions", "risks", "questions", "learnings", "lessons", "stack", "log",
		"guidelines", "instructions", "notas", "notizen", "заметки",
	}},
	{workTopic, 6, []string{
		"todo", "todos", "to do", "tasks", "backlog", "roadmap", "fix plan", "bugs", "issues", "action items", "implementation steps", "follow up", "follow ups",
		"in progress", "pending", "planned", "upcoming", "queue", "priority", "待办", "待办事项", "タスク",
		"tareas", "pendiente", "pendientes", "por hacer", "tarefas", "pendências", "a fazer", "tâches", "à faire", "aufgaben", "задачи",
	}},
}

func topicOf(title string) topic {
	split := func(text string) []string {
		return strings.FieldsFunc(text, func(r rune) bool { return !isAlphanumeric(r) })
	}
	title = oneLine(strings.ToLower(title[:min(len(title), 200)]))
	if slices.ContainsFunc([]string{"success criteria", "acceptance criteria", "definition of done"}, func(p string) bool { return strings.Contains(title, p) }) {
		return criteriaTopic
	}
	title, _, _ = strings.Cut(title, " (")
	text := " " + strings.Join(split(title), " ") + " "
	words := slices.DeleteFunc(split(title), func(word string) bool { return word[0] <= '9' })
	for _, row := range topicWords {
		if len(words) <= row.maxWords && slices.ContainsFunc(row.phrases, func(p string) bool { return strings.Contains(text, " "+p+" ") }) {
			return row.topic
		}
	}
	return noTopic
}

// checksTitle matches a heading whose boxes check other work.
// It does not match titles such as "Checkpoint loading" and "Input validation", which may head real work.
var checksTitle = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^\W*checkpoint( \w{1,2})?\s*($|[:—–(-])|\w checkpoints$|(review|phase|verification) checklist|审查清单|验收`)
})

// placeholder matches what stands in for the items of an empty list, as "_None yet._" does.
var placeholder = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^[_*( ]*(none|nothing|n/a|tbd|empty|no (known|open) \w+)( (yet|here|known|currently|so far|for now|right now|at the moment))*[_*). ]*$`)
})

// labelTopic returns the topic of a label such as "**Files:** a.go" or "Still to do:".
func labelTopic(line string) topic {
	label, _, found := strings.Cut(strings.Replace(line, "：", ":", 1), ":")
	if !found && !strings.HasPrefix(line, "**") {
		return noTopic
	}
	if t := topicOf(label); t != criteriaTopic {
		return t
	}
	return checksTopic
}

// readTopics gives each block the topic of the nearest label or heading, and each heading its marks and its number.
func (m *markdown) readTopics() {
	m.topic = topicOf(strings.TrimSuffix(path.Base(m.file.name), path.Ext(m.file.name)))
	if m.topic != workTopic {
		m.topic = noTopic
	}
	current, label := m.topic, noTopic
	for i, b := range m.blocks {
		switch title := m.file.at(b.title); {
		case b.kind == heading:
			b.topic = m.readHeading(i)
			current, label = b.topic, noTopic
		case current == criteriaTopic:
			b.topic = current
		case b.kind == textLine && b.parent == nil:
			if b.first != nil || strings.HasPrefix(title, "**") || strings.HasSuffix(title, ":") { // a list has ended, or this is a label
				label = labelTopic(title)
			}
			b.topic = cmp.Or(label, current)
		case b.parent == nil:
			b.topic = cmp.Or(label, current)
		case b.parent.boxed || b.kind != listItem:
			b.topic = b.parent.topic
		default:
			b.topic = cmp.Or(labelTopic(m.file.at(b.parent.title)), b.parent.topic)
		}
	}
}

// readLegends finds the boxes that only explain a mark, so that they are not tasks.
// It also learns what the file means by its unusual marks.
func (m *markdown) readLegends() {
	var previous *block // the last box that began with a state
	var alone []*block
	counts, defined := map[string]int{}, map[string]bool{}
	isLegend := map[*block]bool{}
	for _, b := range m.blocks {
		title := m.file.at(b.title)
		if !b.boxed || b.kind == heading {
			m.learnMarks(b.title)
			continue
		}
		mark := m.file.at(b.marks[0])
		if m.boxAbove(b) == nil && (strings.HasPrefix(title, "=") || b.topic == legendTopic && !defined[mark]) {
			isLegend[b] = true
			defined[mark] = true
		}
		states := m.file.marksAt(b.title)
		at := slices.IndexFunc(states, func(s span) bool { return isWord(m.file.at(s)) })
		if at < 0 || m.boxAbove(b) != nil {
			continue
		}
		after := strings.TrimLeft(m.file.text[states[at].end:b.title.end], "*_`.")
		counts[title]++
		switch gloss := strings.ToLower(trimSpace(after)); {
		case gloss == "" || gloss == "task" || at+1 < len(states):
			alone = append(alone, b)
		case gloss == strings.ToLower(after) || isAlphanumeric([]rune(gloss)[0]):
			continue
		}
		if previous != nil && previous.first == b.first && m.file.at(previous.marks[0]) != mark {
			isLegend[previous] = true
			isLegend[b] = true
		}
		previous = b
	}
	for _, b := range alone { // a box "Done" under each heading explains nothing
		isLegend[b] = isLegend[b] || counts[m.file.at(b.title)] == 1
	}
	for _, b := range m.blocks {
		if isLegend[b] {
			b.topic = legendTopic
			m.learnMarks(b.span)
			if mark := plainMark(m.file.at(b.marks[0])); isOddMark(mark) && m.legend[mark] == "" && m.statusOf(m.file.marksAt(b.title)) == "" {
				m.legend[mark] = "" // the legend's words are unknown, so the usual meaning may be wrong
			}
		} else if b.boxed && b.topic == legendTopic {
			b.topic = noTopic
		}
	}
}

// learnMarks records the meaning of each unusual box in a line that is followed by a state, as in "`[~]` = skipped".
func (m *markdown) learnMarks(line span) {
	for at := line.start; at < line.end; at++ {
		if m.file.text[at] != '[' {
			continue
		}
		marks := m.file.marksAt(span{at, line.end})
		if len(marks) < 2 || !isWord(m.file.at(marks[1])) {
			continue
		}
		if mark := plainMark(m.file.at(marks[0])); isOddMark(mark) && m.legend[mark] == "" && meaning(m.file.at(marks[1])) != backlog.Completed {
			m.legend[mark] = meaning(m.file.at(marks[1]))
		}
	}
}

// isOddMark reports whether a legend may give a mark its meaning.
func isOddMark(mark string) bool { return len(mark) == 1 && mark != "x" }
