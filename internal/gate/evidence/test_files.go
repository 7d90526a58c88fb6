package evidence

import (
	"fmt"
	"hench/internal/gate/outline"
	"hench/internal/gate/runner"
	"io/fs"
	"path"
	"slices"
	"strings"
)

func (s *Survey) lookAtTestFile(file string, kind runner.Kind) {
	v := s.read(file)
	change := outline.Compare(outline.Of(file, v.before), outline.Of(file, v.after))
	if change.Shrunk && !v.exists && s.hasMoved(file, kind, v.before) {
		change = outline.Change{Before: change.Before}
	}
	change.Rewritten = change.Rewritten || v.tooLarge && v.existed
	isSource := outline.LanguageOf(file) != outline.Unknown
	isInert := isSource && change.Inert && !v.tooLarge
	switch {
	case kind == runner.SetUp && (!isInert || !v.existed):
		s.changeSetUp(file)
	case kind == runner.TestSource:
		s.addChange(file, change, v)
	default:
		if v.existed && !isInert {
			s.oldTargets = append(s.oldTargets, runner.Target{File: file})
		}
		s.dataTargets = append(s.dataTargets, runner.Target{File: file})
		if change.Rewritten {
			s.rewrites = append(s.rewrites, file+" is rewritten")
		}
		if isSource && v.existed && change.Skipped != nil {
			s.weakenings = append(s.weakenings, file+": a way to skip tests is added")
		}
	}
}

// hasMoved reports whether the work has a new file of the same kind with a deleted one's text.
func (s *Survey) hasMoved(file string, kind runner.Kind, text string) bool {
	return slices.ContainsFunc(s.work.Paths, func(other string) bool {
		info, err := fs.Stat(s.work.After, other)
		if err != nil || info.Size() != int64(len(text)) || path.Ext(other) != path.Ext(file) || runner.KindOf(other) != kind {
			return false
		}
		v := s.read(other)
		return !v.existed && v.after == text
	})
}

func (s *Survey) changeSetUp(file string) {
	s.setUpChanged = true
	s.rewrites = append(s.rewrites, file+": what runs the tests is changed")
}

// addChange takes in what has become of the tests in a file.
func (s *Survey) addChange(file string, change outline.Change, v versions) {
	target := func(tests outline.Tests) runner.Target { return runner.Target{File: file, Tests: tests.Names} }
	if isShared := change.NewHook && s.oldPlan.SharesProcess(file); isShared || !change.Before.IsEmpty() {
		old := target(change.Before)
		old.Shared = isShared
		s.oldTargets = append(s.oldTargets, old)
	}
	if !change.After.IsEmpty() {
		s.newTargets = append(s.newTargets, target(change.After))
	}
	s.gone[file] = append(s.gone[file], change.Gone...)
	s.come[file] = append(s.come[file], change.New...)
	switch {
	case change.Shrunk && !v.exists:
		s.weakenings = append(s.weakenings, file+": the test file is deleted")
	case change.Shrunk:
		s.weakenings = append(s.weakenings, file+": it checks less than it did")
	case change.Rewritten && change.Skipped == nil:
		s.rewrites = append(s.rewrites, rewrittenTests(file))
	}
	if change.Skipped != nil {
		s.weakenings = append(s.weakenings, fmt.Sprintf("%s: a skip, an only or an early end is added to %.200s", file, strings.Join(change.Skipped, ", ")))
	}
}

func rewrittenTests(file string) string { return file + ": tests are rewritten" }

// lookAtGoPackage compares all of a package's test files at once, since they share their names.
func (s *Survey) lookAtGoPackage(dir string, changed []string) {
	files := slices.Clone(changed)
	entries, _ := fs.ReadDir(s.work.After, dir) // the folder may be gone
	for _, entry := range entries {
		if file := path.Join(dir, entry.Name()); strings.HasSuffix(file, "_test.go") && !slices.Contains(changed, file) {
			files = append(files, file)
		}
	}
	var before, after []outline.Unit
	for _, file := range files {
		v := s.read(file)
		old, now := outline.Of(file, v.before), outline.Of(file, v.after)
		before = append(before, old...)
		after = append(after, now...)
		if slices.Contains(changed, file) { // a file's name can keep its tests from being built, so a move counts
			own := outline.Compare(old, now)
			s.gone[file] = own.Gone
			s.come[file] = own.New
		}
	}
	change := outline.Compare(before, after)
	change.Gone = nil
	change.New = nil
	if change.NewHook && before != nil {
		s.rewrites = append(s.rewrites, changed[0]+": what starts its package's tests is changed")
	}
	s.addChange(changed[0], change, versions{existed: before != nil, exists: after != nil})
}
