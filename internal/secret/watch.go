package secret

import (
	"path/filepath"
	"slices"
	"strings"
)

// Watch learns the secrets that an agent writes while it works, from the files that its tool calls name.
// It is not safe for concurrent use.
type Watch struct {
	Redactor *Redactor
	Dir      string // where the agent works; files outside it are not read

	files []string
}

// Look adds the secrets in the files that tool calls have named so far to the Redactor.
func (w *Watch) Look() {
	for _, file := range w.files {
		w.Redactor.Add(InSlotFile(file)...)
	}
}

// ToolCall notes the env and credential files that the text of a tool call names, and returns the text.
// A call that names such a file may be about to write it, so the secrets that it assigns are redacted.
func (w *Watch) ToolCall(text string) string {
	namesOne := false
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(" \t\n\"'<>|&;()=", r) }) {
		if !InName(word) {
			continue
		}
		namesOne = true
		if rel, err := filepath.Rel(w.Dir, word); err == nil {
			word = rel
		}
		if file := filepath.Join(w.Dir, word); filepath.IsLocal(word) && !slices.Contains(w.files, file) {
			w.files = append(w.files, file)
		}
	}
	if !namesOne {
		return text
	}
	return NewRedactor(InText(text)...).Replace(text)
}
