package taskfile

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"hench/internal/backlog"
)

// section is a heading with what lies under it.
type section struct {
	at, end int    // indexes of the file's blocks; end is set only if the section is a task
	title   span   // without the heading's marks and number
	number  string // as in "Task 2a:" and "US-001"
	family  string // the kind of heading, such as "task" or "phase"
	status  []span // the marks of the section's "Status:" line
	oddLine *block // a "Status:" line with no mark that hench knows
	prose   bool   // the section reads as one task, and not as a list of tasks

	namesWork  bool // the title says that the section holds work, as "Next steps" does
	onlyChecks bool // the title says that the boxes check other work, as "Checkpoint A" does
	holdsTask  bool
	isEmpty    bool
	introEnd   int
}

const (
	taskFamily   = "task"
	boxFamily    = "[ ]"
	numberFamily = "1." // a bare number
	idFamily     = "ID-1"
	plainFamily  = "#" // no number, but a mark, criteria or prose of its own
)

// readHeading makes the section of the heading at i, and returns its topic.
func (m *markdown) readHeading(i int) topic {
	f, b, s := m.file, m.blocks[i], &section{at: i}
	m.sections[b] = s
	b.marks, s.title = f.leadingMarks(b.title)
	b.boxed = len(b.marks) > 0 && f.inBrackets(b.marks[0]) && s.title.start < s.title.end
	if len(b.marks) > 0 && !b.boxed && isWord(f.at(b.marks[0])) { // "TODO" names the list, and not its state
		b.marks = nil
		s.title = b.title
	}
	trailing, title := f.trailingMarks(s.title)
	b.marks = append(b.marks, trailing...)
	var length int
	s.family, s.number, length = headingNumber(f.at(title))
	s.title = title
	if length < title.end-title.start {
		s.title.start += length
	}
	if length > 0 && len(b.marks) == 0 { // as in "Task 1: ✅ text"
		from := title.start + len(strings.TrimSuffix(f.text[title.start:s.title.start], ":"))
		if marks, rest := f.leadingMarks(span{from, title.end}); len(marks) > 0 && rest.start < rest.end {
			b.marks = marks
			s.title = rest
			b.boxed = f.inBrackets(marks[0])
		}
	}

	hasBullets, hasChecks, j := false, false, i+1
	for ; j < len(m.blocks) && m.blocks[j].kind != heading; j++ {
		line := m.blocks[j]
		text := f.at(line.title)
		s.prose = s.prose || j == i+1 && (line.kind == textLine && !strings.HasPrefix(text, "|") || strings.HasPrefix(text, "**") && labelTopic(text) != noTopic)
		hasBullets = hasBullets || line.kind == listItem
		if line.boxed {
			m.boxHeadings[strings.Trim(f.at(b.title), "*")] = b
		}
		if line.kind == hiddenLine || line.boxed || line.parent != nil {
			continue
		}
		hasChecks = hasChecks || line.kind == textLine && labelTopic(text) == checksTopic
		if at := statusAt(text); at > 0 && s.status == nil && s.oddLine == nil {
			if s.status = f.marksAt(span{line.title.start + at, line.title.end}); s.status == nil && !strings.ContainsAny(text[at:], "0123456789") {
				s.oddLine = line
			}
		}
	}

	inherited, own := m.topic, topicOf(f.at(title))
	if b.heading != nil {
		inherited = b.heading.topic
	}
	if s.family != "" && s.family != numberFamily && own != criteriaTopic {
		own = workTopic
	} else if b.heading != nil && m.sections[b.heading].family != "" && strings.EqualFold(strings.Trim(f.at(title), "*:"), "tests") {
		own = checksTopic
	}
	isLeaf := j == len(m.blocks) || m.blocks[j].depth <= b.depth
	isTitle := b.heading == nil && b.depth == 1 && (!isLeaf || s.family == "")
	s.namesWork = own == workTopic && !isTitle
	s.onlyChecks = (s.family == "" || s.family == numberFamily) && !isTitle && checksTitle().MatchString(f.at(s.title))
	marked := len(b.marks) > 0 || s.status != nil
	switch {
	case b.boxed && (s.family == "" || s.family == numberFamily):
		s.family = boxFamily
	case s.family != "" && s.family != numberFamily:
	case isTitle, own != noTopic && s.status == nil && s.family == "", stateAt(f.at(title)) == title.end-title.start:
		s.family = ""
	case s.family == numberFamily && !marked && !hasChecks && inherited != workTopic:
		s.family = ""
	case s.family == "" && !marked && b.heading != nil && m.sections[b.heading].family != "": // a part of a phase, as "Objective" is
	case s.family == "" && (marked || hasChecks || inherited == workTopic && isLeaf && (s.prose || len(m.blocks) == 1) && !hasBullets):
		s.family = plainFamily
	}
	s.isEmpty = j == i+1
	isSentence := s.family == numberFamily && len(strings.Fields(f.at(s.title))) > 2
	s.prose = s.prose || s.status != nil || !hasBullets || isSentence

	done := m.statusOf(b.marks) == backlog.Completed || m.statusOf(s.status) == backlog.Completed || inherited == doneTopic && s.family != ""
	if isTitle && own != criteriaTopic && own != workTopic && own != doneTopic {
		own = noTopic
	}
	switch {
	case inherited == criteriaTopic:
		return inherited
	case done && !isTitle && (own == noTopic || own == workTopic):
		return doneTopic
	case inherited == legendTopic:
		return cmp.Or(own, m.topic)
	default:
		return cmp.Or(own, inherited)
	}
}

// headingNumber reads the number that starts a title such as "Task 2a: text", "T1 — text", "US-001 text" or "3. text".
// The length is the offset of the text after the number.
func headingNumber(title string) (family, number string, length int) {
	text := strings.TrimLeftFunc(title, func(r rune) bool { return !isAlphanumeric(r) })
	if rest, ok := strings.CutPrefix(text, "Task:"); ok {
		return taskFamily, "", len(title) - len(strings.TrimLeft(rest, "* "))
	}
	at := strings.IndexAny(text[:min(len(text), 24)], "0123456789")
	if at < 0 {
		return "", "", 0
	}
	word, end := text[:at], idEnd(text, at)
	switch name := strings.ToLower(strings.TrimRight(word, " \u00A0#-_")); {
	case word == "" && title == "#"+text:
		family, number = "issue", text[:end]
	case word == "":
		family, number = numberFamily, text[:end]
	case word == "T" || word == "T-" || word == "TASK-":
		family, number = taskFamily, text[:end]
	case slices.Contains(strings.Fields("task iteration tarea tarefa tâche aufgabe задача 任务 タスク"), name):
		family, number = taskFamily, text[at:end]
	case strings.HasPrefix(name, "task ") && len(name) <= len("task abc"): // as in Task A1
		family, number = taskFamily, text[len("task "):end]
	case slices.Contains(strings.Split("phase,step,stage,milestone,sprint,story,user story,feature,issue,bug,fix,item,slice,part,fase,etapa,этап,阶段,步骤", ","), name):
		family, number = name, text[at:end]
	case strings.Trim(word, "ABCDEFGHIJKLMNOPQRSTUVWXYZ-") == "" && (strings.HasSuffix(word, "-") || word != "V" && strings.Contains(text[:end], ".")):
		family, number = idFamily, text[:end]
	case word == "M":
		family, number = "milestone", text[:end]
	case len(word) == 1 && unicode.IsUpper(rune(word[0])) && strings.HasPrefix(text[end:], ". "): // as in "B2. text"
		family, number = numberFamily, text[:end]
	default:
		return "", "", 0
	}
	rest := strings.TrimLeft(text[end:], "*]).:：—–- \u00A0\t")
	if family == numberFamily && (len(strings.Trim(number, ".")) > 3 && !strings.Contains(number, ".") || !strings.ContainsAny(text[:len(text)-len(rest)], ".):—")) {
		return "", "", 0 // a date or a count
	}
	if first, _ := utf8.DecodeRuneInString(rest); unicode.IsLower(first) && text[end:] == " "+rest {
		return "", "", 0 // as in "Stage 2 completion notes"
	}
	return family, number, len(title) - len(rest)
}

// chooseSections makes tasks of the sections of one family, and reports whether it did, in which case the file is a
// plan. The boxes outside those sections stay tasks only if they are far the greater part of the file.
// With pinned, the file is known to be a plan.
func (m *markdown) chooseSections(pinned bool) bool {
	families := map[string][]*block{}
	for _, b := range m.blocks {
		if s := m.sections[b]; s != nil && s.family != "" && (b.topic != criteriaTopic || s.family == taskFamily) {
			families[s.family] = append(families[s.family], b)
		}
	}
	named := []string{taskFamily, boxFamily, idFamily}
	loose := slices.SortedFunc(maps.Keys(families), func(a, b string) int {
		return cmp.Or(len(families[b])-len(families[a]), strings.Compare(b, a))
	})
	for i, family := range append(named, loose...) {
		if len(families[family]) == 0 || i >= len(named) && slices.Contains(named, family) {
			continue
		}
		chosen := m.findTaskSections(families[family])
		n := m.count()
		var fits bool
		switch {
		case len(chosen) == 1 && n.inside > 0 && (m.blocks[chosen[0].at].depth == 1 || family == taskFamily && chosen[0].number == ""): // the one heading only names the file's subject
		case n.inside == 0 && len(families) > 1 && !slices.ContainsFunc(chosen, m.liesOutsideHistory): // the sections only record finished work
		case family == taskFamily || family == boxFamily:
			fits = n.inside > 0 || n.outside == 0 || len(chosen) > 1 && !m.listed
		case len(chosen) < 2 && (m.topic != workTopic || len(m.sections) > 2):
		case family == idFamily, 2*n.stated > len(chosen) && (family == numberFamily || family == plainFamily):
			fits = n.inside >= n.outside
		default:
			fewBoxes := n.inside == n.checks || n.inside <= len(chosen) && 4*n.boxed <= len(chosen)
			fits = fewBoxes && n.outside == 0 && n.signs == 0 && (m.topic != workTopic || 2*n.prose > len(chosen) && len(chosen) >= n.lists)
		}
		if fits || pinned && n.inside >= n.outside {
			m.boxesAreTasks = n.outside > n.inside+5*len(chosen)
			return true
		}
		for _, s := range chosen {
			s.end = 0
		}
	}
	return false
}

func (m *markdown) liesOutsideHistory(s *section) bool {
	above := m.blocks[s.at].heading
	return above == nil || above.topic != doneTopic || s.family == taskFamily
}

// findTaskSections sets the end of each heading's section that is a task, and returns those sections.
// A heading at level 1 or 2 that holds others of its family only groups them.
func (m *markdown) findTaskSections(headings []*block) (chosen []*section) {
	for i, b := range headings {
		s := m.sections[b]
		if len(chosen) > 0 && s.at < chosen[len(chosen)-1].end {
			continue
		}
		hasBox := false
		for s.end = s.at + 1; s.end < len(m.blocks); s.end++ {
			inner := m.blocks[s.end]
			// In a ralphex plan, a heading such as "### Tests" continues the task above it.
			goesOn := b.depth == 3 && inner.depth == 3 && hasBox && inner.kind == heading && m.sections[inner].family != s.family
			if inner.kind == heading && inner.depth <= b.depth && !goesOn {
				break
			}
			hasBox = hasBox || inner.boxed && inner.kind == listItem
		}
		if b.depth <= 2 && i+1 < len(headings) && m.sections[headings[i+1]].at < s.end {
			s.end = 0
		} else {
			chosen = append(chosen, s)
		}
	}
	return chosen
}

// sectionCounts counts what lies inside and outside the sections that may be tasks.
type sectionCounts struct {
	inside, outside int // boxes, not counting criteria outside
	checks          int // boxes inside that are criteria
	signs           int // bullets inside that start with a sign such as ⬜
	boxed           int // sections with a box
	stated          int // sections with a "Status:" line
	prose           int // sections that read as one task
	lists           int // lists of work outside
}

func (m *markdown) count() (n sectionCounts) {
	end := 0
	for i, b := range m.blocks {
		if s := m.sections[b]; s != nil && s.end > 0 {
			end = s.end
			if s.prose {
				n.prose++
			}
			if slices.ContainsFunc(m.blocks[i:end], func(b *block) bool { return b.boxed }) {
				n.boxed++
			}
			n.stated += min(len(s.status), 1)
		}
		isCheck := b.topic == criteriaTopic || b.topic == checksTopic
		switch inside := i < end; {
		case b.kind != listItem:
		case b.boxed && inside && isCheck:
			n.inside++
			n.checks++
		case b.boxed && inside:
			n.inside++
		case isCheck || b.topic == legendTopic:
		case b.boxed:
			family, _, _ := headingNumber(m.file.at(b.title))
			n.outside++
			m.listed = m.listed || family == taskFamily
		case inside && m.hasSign(b) && b.parent == nil && b.topic != notesTopic:
			n.signs++
		case !inside && b.first == b && b.parent == nil && b.topic == workTopic:
			n.lists++
		}
	}
	return n
}

// addSection makes a task of a section, whose boxes are its steps.
func (m *markdown) addSection(b *block, s *section) *item {
	steps := slices.DeleteFunc(slices.Clone(m.blocks[s.at+1:s.end]), func(b *block) bool { return !b.boxed })
	it := m.newTask(b, s.title, s.end)
	var ofSteps backlog.Status
	for _, step := range steps {
		if status := m.boxStatus(step); ofSteps == "" || status == backlog.Pending || status == backlog.Completed && ofSteps != backlog.Pending {
			ofSteps = status
		}
	}
	ofHeading, ofLine := m.statusOf(b.marks), m.statusOf(s.status)
	if b.boxed {
		ofHeading, ofSteps = m.boxStatus(b), ""
	}
	it.Status = cmp.Or(ofLine, ofHeading, ofSteps, m.unmarkedStatus(b, b.heading))
	if ofHeading == backlog.Completed || ofSteps == backlog.Completed {
		it.Status = backlog.Completed
	} else if s.oddLine != nil && ofHeading == "" && ofSteps == "" {
		it.Status = backlog.Blocked
		m.report(m.file, s.oddLine.start, "%q has a status that hench does not know, so it is not run; use todo or done", it.Title)
	}
	own := slices.Concat(b.marks, s.status)
	m.unmarked = m.unmarked && len(own) == 0
	isStated := len(own) > 0 || (s.family == taskFamily || s.family == idFamily) && (ofSteps != "" || !m.callsItselfDone())
	m.guessed = m.guessed || !isStated && it.Status == backlog.Pending
	it.indicators = func() []indicator {
		indicators := m.stepIndicators(steps, !b.boxed)
		if len(own) == 0 && (ofSteps == backlog.Pending || ofSteps == backlog.Completed) {
			return indicators
		}
		marks := m.ownIndicators(b, own)
		for i := len(b.marks); i < len(own); i++ {
			marks[i] = m.keepPhrase(marks[i])
		}
		return append(marks, indicators...)
	}
	return it
}
