package outline

import (
	"cmp"
	"strings"
)

const (
	quotedTitle = `\s*(?:'((?:\\.|[^'\\])*)'|"((?:\\.|[^"\\])*)"|` + "`([^`]*)`)"
	// modifiers matches what may follow the name of a test function, such as .skip and .each([1, 2]).
	modifiers = `(?:\.\w+(?:\((?s:.*?)\))??)*\(`
)

var (
	javaScriptTest    = pattern(`^(?:await )?(?:t\.)?[xf]?(?:it|test|specify)` + modifiers + quotedTitle)
	javaScriptSuite   = pattern(`^(?:await )?(?:test\.)?[xf]?(?:describe|suite|context)` + modifiers + `(?:` + quotedTitle + `|([\w.]+))`)
	javaScriptImport  = pattern(`(?s)^import (.*) from (\S+?);?$`, `(?s)^(?:const|let|var) (.*?) ?= ?(require\(.*?);?$`)
	javaScriptBinding = pattern(`^(?:export )?(?:async )?(?:const|let|var|function\*?|class|type|interface|enum) ([\w$]+)`)
	// nestedTest finds tests below a loop or a condition.
	nestedTest = pattern(`(?m)^ +[xf]?(?:it|test|describe)[.(]`)
)

func javaScriptUnits(lines []line, scope string) []Unit {
	var units []Unit
	for _, s := range statements(lines) {
		code := s.code()
		unit := Unit{Kind: Hook, Scope: scope, Lines: codeOf(s.lines)}
		frame, body := s.split()
		if suite := javaScriptSuite().FindStringSubmatch(code); suite != nil {
			unit.Scope += strings.ReplaceAll(cmp.Or(suite[1:]...), "\n", " ") + "\n"
			unit.Lines = codeOf(frame)
			units = append(units, javaScriptUnits(body, unit.Scope)...)
		} else if test := javaScriptTest().FindStringSubmatch(code); test != nil {
			unit.Kind = Test
			unit.Name = cmp.Or(test[1:]...)
		} else if imports := javaScriptImport().FindStringSubmatch(code); imports != nil && !s.isSeveral() {
			units = append(units, imported(scope, imports[2]+imports[4], imports[1]+imports[3])...)
			continue
		} else if nestedTest().MatchString(code) {
			unit.Scope += s.lines[s.head].code + "\n"
			unit.Lines = codeOf(frame)
			units = append(units, javaScriptUnits(body, unit.Scope)...)
			if binding := javaScriptBinding().FindStringSubmatch(code); binding != nil {
				unit.Name = binding[1]
			}
		} else if binding := javaScriptBinding().FindStringSubmatch(code); binding != nil && s.onlyNames() {
			unit.Kind = Helper
			unit.Name = binding[1]
		} else if strings.Trim(code, `'";`) == "use strict" {
			continue
		}
		units = append(units, unit)
	}
	return units
}
