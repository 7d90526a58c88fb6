package pulls

import (
	"regexp"
	"strings"

	"hench/internal/markdown"
)

// Folders are the paths on this machine that must not be published.
type Folders struct {
	Checkout string
	Slots    string   // holds a numbered folder for each slot, with the checkout inside
	Others   []string // such as the home folder
}

// public takes secrets and this machine's paths out of a text. A file in the
// repo keeps its path from the repo's root. Any other file keeps only its name.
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

// commitText makes a commit message fit to push. A forge acts on mentions and
// issue references in commits too.
func (m *Manager) commitText(message string) string { return markdown.Inert(m.public(message)) }
