package outline

import (
	"cmp"
	"slices"
	"strings"
)

// Change is what became of the units of one file, or of the files that share their names, as a Go package's do.
type Change struct {
	// Before and After are the tests of each version that the change can affect.
	Before, After Tests
	// Gone and New are the tests that only one version has by that name.
	Gone, New []Unit
	// Skipped names the old tests and scopes that have gained a way of not running.
	Skipped []string
	// Rewritten says that old lines have changed or gone. Otherwise lines were only added.
	Rewritten bool
	// Shrunk says that a file whose tests cannot be told apart has fewer statements.
	Shrunk bool
	// Inert says that the file has only gained tests, and names that nothing old uses.
	Inert bool
	// SupportChanged says that something old that is no test has changed or gone, which other files may import.
	SupportChanged bool
	// NewHook says that the file's top level does something new, which tests in the same process may feel.
	NewHook bool
}

// Tests is some of a file's tests.
type Tests struct {
	All   bool
	Names []string
}

// IsEmpty reports whether there is no test to run.
func (t Tests) IsEmpty() bool { return !t.All && len(t.Names) == 0 }

// Compare tells the changes between two versions.
func Compare(before, after []Unit) Change {
	lost, gained := missingFrom(after, before), missingFrom(before, after)
	gainedSupport := slices.DeleteFunc(slices.Clone(gained), func(u Unit) bool { return u.Kind == Test })
	change := Change{
		Before: affected(before, slices.Concat(lost, gainedSupport)), After: affected(after, gained),
		Gone: unnamedIn(after, before), New: unnamedIn(before, after),
		Shrunk: !hasTestIn(before, "") && hookLines(after) < hookLines(before),
		Inert:  len(lost) == 0 && hookLines(gained) == 0,
	}
	change.Inert = change.Inert && change.Before.IsEmpty()
	for _, old := range lost {
		extends := func(u Unit) bool { return u.isVersionOf(old) && onlyAdds(old.Lines, u.Lines) }
		change.SupportChanged = change.SupportChanged || old.Kind != Test
		change.Rewritten = change.Rewritten || !slices.ContainsFunc(gained, extends)
	}
	for _, unit := range gained {
		earlier := slices.IndexFunc(lost, unit.isVersionOf)
		change.NewHook = change.NewHook || unit.Kind == Hook && unit.Scope == ""
		var old Unit
		if earlier >= 0 {
			old = lost[earlier]
		}
		actsOnOld := earlier >= 0 || unit.Kind == Hook && !affected(before, []Unit{unit}).IsEmpty()
		change.Rewritten = change.Rewritten || actsOnOld && unit.Kind == Hook && count(unit, mockMarker) > count(old, mockMarker)
		isExclusive := len(before) > 0 && count(unit, onlyMarker) > count(old, onlyMarker)
		if isExclusive || actsOnOld && count(unit, skipMarker)+count(unit, earlyEnd) > count(old, skipMarker)+count(old, earlyEnd) {
			change.Skipped = append(change.Skipped, cmp.Or(unit.Name, innermost(unit.Scope), "its tests"))
		}
	}
	return change
}

func hookLines(units []Unit) (lines int) {
	for _, u := range units {
		if u.Kind == Hook {
			lines += len(u.Lines)
		}
	}
	return lines
}

func (u Unit) isVersionOf(other Unit) bool {
	return u.Kind == other.Kind && u.Name == other.Name && (u.Scope == other.Scope || u.Kind == Test)
}

// SameBody reports whether two tests differ in nothing but their names.
func SameBody(a, b Unit) bool {
	body := func(u Unit) string { return strings.Replace(strings.Join(u.Lines, "\n"), u.Name, "", 1) }
	return body(a) == body(b)
}

// missingFrom returns those of some units that others lack.
func missingFrom(others, units []Unit) []Unit {
	present := map[string]bool{}
	for _, u := range others {
		present[u.key()] = true
	}
	return slices.DeleteFunc(slices.Clone(units), func(u Unit) bool { return present[u.key()] })
}

// unnamedIn returns the tests among some units for which others have no test of the same name.
func unnamedIn(others, units []Unit) (tests []Unit) {
	left := map[string]int{}
	for _, u := range missingFrom(units, others) {
		if u.Kind == Test {
			left[u.Name]++
		}
	}
	for _, u := range missingFrom(others, units) {
		if u.Kind != Test {
			continue
		}
		if left[u.Name]--; left[u.Name] < 0 {
			tests = append(tests, u)
		}
	}
	return tests
}

// affected returns the tests among some units that are changed ones, or use them by any path.
func affected(units, changed []Unit) Tests {
	if len(units) == 0 || len(changed) == 0 {
		return Tests{}
	}
	users := map[string][]int{}
	spreads := strings.NewReplacer("...", " ", "..", " ") // the name after these is no member
	for i, u := range units {
		for _, word := range words().FindAllString(spreads.Replace(strings.Join(u.Lines, "\n")), -1) {
			if list := users[word]; len(list) == 0 || list[len(list)-1] != i {
				users[word] = append(list, i)
			}
		}
	}
	var tests Tests
	reached := map[int]bool{}
	queue := slices.Clone(changed)
	reach := func(i int) {
		if !reached[i] {
			reached[i] = true
			queue = append(queue, units[i])
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		unit := queue[0]
		name := unit.Name
		switch {
		case unit.Kind == Test:
			tests.Names = append(tests.Names, name)
			name = innermost(unit.Scope) // a Go suite runs through the test that names its type
		case unit.Kind == Hook && unit.Scope == "":
			return Tests{All: true}
		case unit.Kind == Hook:
			for i, u := range units {
				if u.Kind == Test && strings.HasPrefix(u.Scope, unit.Scope) {
					reach(i)
				}
			}
			// A class may take all its tests from another, and a module may have them in another file.
			tests.All = tests.All || slices.ContainsFunc(units, func(u Unit) bool { return u.key() == unit.key() }) && !hasTestIn(units, unit.Scope) && isSuite(unit)
		}
		for _, i := range users[name] {
			if unit.Kind != Test || units[i].Kind == Test && units[i].Scope == "" {
				reach(i)
			}
		}
	}
	tests.Names = slices.Compact(slices.Sorted(slices.Values(tests.Names)))
	return tests
}

func hasTestIn(units []Unit, scope string) bool {
	return slices.ContainsFunc(units, func(u Unit) bool { return u.Kind == Test && strings.HasPrefix(u.Scope, scope) })
}

// isSuite tells a scope that runs tests from a class that only helps them.
func isSuite(hook Unit) bool { return hook.Name == "" || strings.Contains(hook.Name, "Test") }

// onlyAdds reports whether whole has all the lines of part, in order, and no new return that could keep some from running.
func onlyAdds(part, whole []string) bool {
	for _, l := range whole {
		// A list's last item gains a comma when another follows.
		if len(part) > 0 && strings.TrimSuffix(l, ",") == strings.TrimSuffix(part[0], ",") {
			part = part[1:]
		} else if bareReturn().MatchString(l) && slices.ContainsFunc(part, words().MatchString) {
			return false
		}
	}
	return len(part) == 0
}
