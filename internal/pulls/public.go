package pulls

import (
	"regexp"
	"strings"

	"hench/internal/core"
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

// publicEvidence returns a copy of some evidence, which may be nil, that is fit
// for a record. Its reasons and its tests' names may quote a test's output.
func (m *Manager) publicEvidence(evidence *core.Evidence) *core.Evidence {
	if evidence == nil {
		return nil
	}
	publicTests := func(tests []core.FailedTest) (public []core.FailedTest) {
		for _, test := range tests {
			test.Name = m.public(test.Name)
			public = append(public, test)
		}
		return public
	}
	public := *evidence
	public.NewTests = publicTests(evidence.NewTests)
	public.OldTests = publicTests(evidence.OldTests)
	public.Why = nil
	for _, why := range evidence.Why {
		public.Why = append(public.Why, m.public(why))
	}
	return &public
}

// commitText makes a commit message fit to push. A forge acts on mentions and
// issue references in commits too.
func (m *Manager) commitText(message string) string { return markdown.Inert(m.public(message)) }
