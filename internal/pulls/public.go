package pulls

import (
	"regexp"
	"strings"

	"hench/internal/markdown"
)

// Folders are those whose paths would tell of this machine.
type Folders struct {
	Checkout string
	Slots    string   // which holds a numbered folder for each, with its checkout in that
	Others   []string // such as the home folder
}

// public takes secrets and this machine's paths out of a text. A file of the repo keeps its path from the root, and any other its name.
func (m *Manager) public(text string) string {
	text = m.Secrets.Replace(text)
	const name = `[^\s/\\:"'` + "`" + `]+`
	replace := func(folder, below, with string) {
		if len(folder) > 1 && strings.Contains(text, folder) {
			text = regexp.MustCompile(`(^|[^\w.]|-[A-Za-z])`+regexp.QuoteMeta(folder)+below).ReplaceAllString(text, "${1}"+with)
		}
	}
	f := m.Folders
	replace(f.Slots, `[/\\]\d+[/\\]`+name+`[/\\]`, "")
	replace(f.Checkout, `[/\\]`, "")
	for _, folder := range append([]string{f.Slots, f.Checkout}, f.Others...) {
		replace(folder, `([/\\]`+name+`)*\b`, "…${2}")
	}
	return text
}

// commitText is a commit's message as the remote may have it. A forge acts on those too.
func (m *Manager) commitText(message string) string { return markdown.Inert(m.public(message)) }
