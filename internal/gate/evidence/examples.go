package evidence

import (
	"maps"
	"path"
	"slices"
	"strings"

	"hench/internal/gate/outline"
)

// lookAtExamples compares the doctests of a source file, which cannot be separated from its code.
func (s *Survey) lookAtExamples(file string) {
	language := outline.LanguageOf(file)
	if language == outline.Unknown || language == outline.Go {
		return
	}
	text, _, _ := readText(s.work.After, file)
	after := outline.Examples(file, text)
	areRun := language == outline.Rust || language == outline.Python && s.runsDoctests()
	if after == nil && !areRun {
		return
	}
	before := outline.Examples(file, s.read(file).before)
	if after != nil && !slices.Equal(after, before) {
		s.uncheckable = append(s.uncheckable, file+" has changed examples or tests among its code, which cannot be run on the old code")
	}
	s.newExamples = append(s.newExamples, after...)
	if areRun || language == outline.JavaScript {
		s.oldExamples[file] = before
	}
}

func (s *Survey) runsDoctests() bool {
	for _, step := range s.oldPlan.Steps {
		settings := step.Text
		for _, name := range []string{"pyproject.toml", "setup.cfg", "pytest.ini", "tox.ini"} {
			text, _, _ := readText(s.work.Before, path.Join(step.Dir(), name))
			settings += text
		}
		if strings.Contains(settings, "--doctest-modules") || strings.Contains(step.Text, "doctest") {
			return true
		}
	}
	return false
}

// findRemovedExamples notes the doctests whose checks are changed or removed.
// It compares lines, since the old doctests cannot be run on the new code.
func (s *Survey) findRemovedExamples() {
	kept := map[string]bool{}
	for _, line := range s.newExamples {
		kept[line] = true
	}
	for _, file := range slices.Sorted(maps.Keys(s.oldExamples)) {
		if slices.ContainsFunc(s.oldExamples[file], func(line string) bool {
			checks := outline.LanguageOf(file) == outline.Python || strings.Contains(line, "assert") || strings.Contains(line, "expect(")
			return checks && !kept[line]
		}) {
			s.weakenings = append(s.weakenings, file+": an example that is run as a test is changed or removed")
		}
	}
}
