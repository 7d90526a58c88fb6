package outline

import "strings"

var (
	rustItem     = pattern(`^(?:#\[.*?\] ?)*(?:pub(?:\(.*?\))? )?(?:async |unsafe |const )*(fn|mod|struct|enum|trait|type|const|static|macro_rules!) (?:mut )?(\w+)`)
	rustImpl     = pattern(`^(?:unsafe )?impl(?:<.*?>)? (?:.* for )?&?(\w+)`)
	rustImport   = pattern(`(?s)^(?:pub(?:\(.*?\))? )?use ([\w:]*::)?(.*)`)
	rustTestMark = pattern(`#\[(?:\w+::)*(?:test|rstest|test_case|quickcheck)\b`)
	// rustTestOnly matches the attribute of an item that only a build of the tests has.
	rustTestOnly = pattern(`#\[cfg\((?:all\((?:[^()]*, ?)?)?test\b`, `#\[(?:\w+::)*test\b`)
)

// attributes returns the attributes above a Rust item and on its own line.
func (s statement) attributes() string {
	if head := s.lines[s.head].code; strings.HasPrefix(head, "#[") {
		return s.marks() + head
	}
	return s.marks()
}

func rustUnits(lines []line, scope string) []Unit {
	var units []Unit
	for _, s := range statements(lines) {
		code := s.code()
		if imports := rustImport().FindStringSubmatch(code); imports != nil {
			units = append(units, imported(scope, imports[1], imports[2])...)
			continue
		}
		unit := Unit{Kind: Hook, Scope: scope, Lines: codeOf(s.lines)}
		switch item := rustItem().FindStringSubmatch(code); {
		case item == nil && rustImpl().MatchString(code):
			unit.Kind = Helper
			unit.Name = rustImpl().FindStringSubmatch(code)[1]
		case item == nil && !strings.HasPrefix(code, "#!"): // a macro, which may make tests and can touch no other
			unit.Scope += s.lines[s.head].code + "\n"
		case item == nil:
		case item[1] == "mod":
			frame, body := s.split()
			unit.Scope += item[2] + "\n"
			unit.Lines = codeOf(frame)
			units = append(units, rustUnits(body, unit.Scope)...)
		case rustTestMark().MatchString(s.attributes()):
			unit.Kind = Test
			unit.Name = item[2]
		default:
			unit.Kind = Helper
			unit.Name = item[2]
		}
		units = append(units, unit)
	}
	return units
}

// RustSource is a Rust file, split into its code and its tests.
type RustSource struct {
	Code, Tests string
	// Nested lists the tests that are deeper in Code, as in a module of the file, and cannot be moved.
	Nested []Unit
}

// SplitRust separates the top-level items that are built only for tests from the rest of a file.
func SplitRust(text string) RustSource {
	if !strings.Contains(text, "test") {
		return RustSource{Code: text}
	}
	var code, tests strings.Builder
	for _, s := range statements(splitLines(Rust, text)) {
		part := &code
		if rustTestOnly().MatchString(s.attributes()) {
			part = &tests
		}
		for _, l := range s.lines {
			part.WriteString(l.raw)
		}
	}
	source := RustSource{Code: code.String(), Tests: tests.String()}
	if !rustTestMark().MatchString(source.Code) {
		return source
	}
	for _, unit := range rustUnits(splitLines(Rust, source.Code), "") {
		if unit.Kind == Test || rustTestMark().MatchString(strings.Join(unit.Lines, "\n")) {
			source.Nested = append(source.Nested, unit)
		}
	}
	return source
}
