package brief

import "slices"

// lessonsBudget is for the whole section, in bytes.
const lessonsBudget = 4000

// lessonsSection lists as many of the lessons as fit, in their order. It is empty, or starts with a blank line.
func lessonsSection(lessons []string) string {
	if len(lessons) == 0 {
		return ""
	}
	const maxLesson = 1000 // so that one long line of the user's cannot take all the room
	var kept []string
	left := lessonsBudget - len(render("lessons", []string{}))
	for _, lesson := range lessons {
		lesson = cut(oneLine(lesson), maxLesson)
		if size := len("\n> - ") + len(lesson); size <= left {
			kept = append(kept, lesson)
			left -= size
		}
	}
	return render("lessons", kept)
}

// withoutOwn leaves out the lessons that a brief already quotes under the task's earlier attempts.
func withoutOwn(lessons []string, earlier []Attempt) []string {
	own := map[string]bool{}
	for _, attempt := range earlier {
		for _, learning := range attempt.Learnings {
			own[oneLine(learning)] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(lessons), func(lesson string) bool { return own[lesson] })
}
