package taskfile

import "strings"

// A task that an agent has filed waits for the user to accept it. Its mark is in the task file, so that it waits in every clone.
const (
	// filedComment ends the task's first line in Markdown.
	filedComment = " <!-- filed by an agent; delete this comment to let hench run it -->"
	// filedKey is a field of the task in JSON or YAML, with the value true.
	filedKey = "filedByAgent"
)

// readFiledComment looks for filedComment in the first line of a Markdown task.
func (it *item) readFiledComment(line span) {
	if at := strings.LastIndex(it.file.at(line), filedComment); at >= 0 {
		start := line.start + at
		it.Filed = true
		it.accept = splice{span: span{start, start + len(filedComment)}}
	}
}

// readFiledField looks for filedKey in the record of a JSON or YAML task.
func (it *item) readFiledField() {
	if it.record.text(filedKey) != "true" {
		return
	}
	field := it.record.place(filedKey)
	it.Filed = true
	it.accept = splice{span: field.entry}
	if field.entry == (span{}) { // the first field of a record cannot be removed
		it.accept = field.set("false")
	}
}
