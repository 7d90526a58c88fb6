package packages

import (
	"slices"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/syntax"
)

// Moving a folder changes nothing in a text but its mentions of that folder.
func FuzzMapping(f *testing.F) {
	f.Add("cc -I/app/include /app2 /src/app '/app':/app")
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "/slot") {
			return
		}
		m := mapping{from: []string{"/app"}, to: "/slot"}
		moved := m.apply(text)
		if strings.ReplaceAll(moved, "/slot", "/app") != text || m.names(text) != (moved != text) || m.names(moved) {
			t.Errorf("%q became %q", text, moved)
		}
	})
}

// A gate's command keeps its words when it is pointed at a slot whose path has a space.
func FuzzRewriteCommand(f *testing.F) {
	f.Add(`cd /app/web && X="/app/a b" test '/app' $(cat /app/list)`)
	countWords := func(command string) (words int, ok bool) {
		file, err := syntax.NewParser().Parse(strings.NewReader(command), "")
		if err != nil {
			return 0, false
		}
		for node := range syntax.Preorder(file) {
			if call, isCall := node.(*syntax.CallExpr); isCall {
				words += len(call.Args)
			}
		}
		return words, true
	}
	f.Fuzz(func(t *testing.T, command string) {
		rewritten := rewriteCommand(command, mapping{from: []string{"/app"}, to: "/my slot"}, func(string) bool { return true })
		if !strings.Contains(command, "/app") && rewritten != command {
			t.Errorf("%q became %q", command, rewritten)
		}
		want, isValid := countWords(command)
		// In these parts of the shell's language, a slash is an operator or follows an escape.
		if !isValid || strings.ContainsAny(command, "\\{[\x00") || strings.Contains(command, "((") || strings.Contains(command, "<<") || strings.Contains(command, "let") {
			return
		}
		if got, ok := countWords(rewritten); !ok || got != want {
			t.Errorf("%q became %q", command, rewritten)
		}
	})
}

// A requirement that is lacking is met once its package is installed, in any version that it pins.
func FuzzLacking(f *testing.F) {
	f.Add("Flask-Login[extra] == 0.6.3")
	f.Add("numpy>=2; python_version < '3.13'")
	f.Fuzz(func(t *testing.T, requirement string) {
		g := group{main: true, requirements: []string{requirement}}
		lacking := g.lacking(nil)
		if len(lacking) == 0 {
			return
		}
		if !slices.Equal(lacking, g.requirements) || strings.HasPrefix(requirement, "-") {
			t.Fatalf("%q has hench install %q", requirement, lacking)
		}
		match := plainRequirement().FindStringSubmatch(requirement)
		name, version := splitMetadataName(strings.ReplaceAll(match[1], "-", "_") + "-" + match[2] + ".dist-info")
		if still := g.lacking(map[string]string{name: version}); len(still) > 0 {
			t.Errorf("%s %s does not meet %q", name, version, requirement)
		}
	})
}
