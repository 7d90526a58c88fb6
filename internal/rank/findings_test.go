package rank

import (
	"slices"
	"strings"
	"testing"
)

// FuzzFindings checks that a file's findings have text, come once each, and do not depend on the project's folder.
func FuzzFindings(f *testing.F) {
	f.Add(`{"zones":[{"id":"z","files":["a.go"]}],"findings":[{"text":"x","scope":"z","related":["a.go"]},{"text":" ","scope":"a.go"}]}`, "a.go")
	f.Fuzz(func(t *testing.T, data, name string) {
		textsUnder := func(prefix string) (texts []string) {
			findings, _ := parseFindings([]byte(data), prefix)
			for _, finding := range findings.For([]string{prefix + name}) {
				text := strings.TrimSpace(finding.Text)
				if text == "" || slices.Contains(texts, text) {
					t.Fatalf("%q is empty or repeated", text)
				}
				texts = append(texts, text)
			}
			return texts
		}
		if atRoot, below := textsUnder(""), textsUnder("app/"); !slices.Equal(atRoot, below) {
			t.Fatalf("got %q at the root and %q below it", atRoot, below)
		}
	})
}
