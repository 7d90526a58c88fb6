package outline

import (
	"slices"
	"strings"
)

var (
	pythonDefinition = pattern(`^(?:async )?(def|class) (\w+)(\(\s*\w)?`)
	pythonImport     = pattern(`(?s)^(?:from (\S+) )?import (.*)`)
	pythonAssignment = pattern(`^(\w+) ?(?::[^=]+)?=`)
	// pythonHook matches the names that pytest and unittest call or read by themselves.
	pythonHook = pattern(`(?i)^(?:set_?up|tear_?down|pytest|load_tests|collect_ignore|__test__)`)
	pythonText = pattern(`^[rub]?["']`, `^pass$`)
)

// pythonUnits returns the units of a module or of a class's body. collected says that runners look for tests there.
func pythonUnits(lines []line, scope string, collected bool) []Unit {
	var units []Unit
	named := map[string]bool{} // the names that units have taken so far
	indexed := 0
	for _, s := range statements(lines) {
		code := s.code()
		unit := Unit{Kind: Hook, Scope: scope, Lines: codeOf(s.lines)}
		definition := pythonDefinition().FindStringSubmatch(code)
		if imports := pythonImport().FindStringSubmatch(code); imports != nil && !s.isSeveral() {
			units = append(units, imported(scope, imports[1], imports[2])...)
			continue
		}
		for ; indexed < len(units); indexed++ {
			named[units[indexed].Name] = true
		}
		if definition != nil && named[definition[2]] { // a definition replaces whatever had its name
			units = slices.DeleteFunc(units, func(u Unit) bool {
				return u.Scope == scope && u.Name == definition[2] || strings.HasPrefix(u.Scope, scope+definition[2]+"\n")
			})
			indexed = len(units)
		}
		switch assignment := pythonAssignment().FindStringSubmatch(code); {
		case pythonText().MatchString(code):
			continue
		case strings.HasPrefix(code, "if __name__ =="): // it runs the tests of a script, and acts on no other file's
			unit.Scope += "__main__\n"
		case definition != nil && definition[1] == "class":
			name, hasBase := definition[2], definition[3] != ""
			frame, body := s.split()
			unit = Unit{Kind: Hook, Name: name, Scope: scope + name + "\n", Lines: codeOf(frame)}
			units = append(units, pythonUnits(body, unit.Scope, hasBase || strings.Contains(name, "Test") || strings.Contains(name, "Mixin"))...)
		case definition != nil && collected && strings.HasPrefix(definition[2], "test") && !strings.Contains(s.marks(), "fixture"):
			unit.Kind = Test
			unit.Name = definition[2]
		case scope != "": // a member is reached through self, in subclasses too
			unit.Name = innermost(scope)
		case definition != nil && !pythonHook().MatchString(definition[2]) && !strings.Contains(s.marks(), "autouse"):
			unit.Kind = Helper
			unit.Name = definition[2]
		case assignment != nil && !pythonHook().MatchString(assignment[1]) && s.onlyNames():
			unit.Kind = Helper
			unit.Name = assignment[1]
		}
		units = append(units, unit)
	}
	return units
}

func innermost(scope string) string {
	scope = strings.TrimSuffix(scope, "\n")
	return scope[strings.LastIndexByte(scope, '\n')+1:]
}
