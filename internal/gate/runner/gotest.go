package runner

import (
	"cmp"
	"encoding/json"
	"io/fs"
	"path"
	"slices"
	"strings"

	"hench/internal/shell"
)

type goTest struct{}

const goValued = "-run -skip -bench -benchtime -count -cpu -parallel -timeout -p -tags -ldflags -gcflags -mod -vet -exec -shuffle -covermode -coverpkg -coverprofile"

func (goTest) starts(words []string) int { return startsWith(words, "go", "test") }

func (goTest) pick(c call, t Target) (Target, bool) {
	if !strings.HasSuffix(t.File, "_test.go") {
		// A package's tests read its testdata. Other files may serve any package.
		owner, _, found := strings.Cut("/"+t.File, "/testdata/")
		tests, _ := fs.Glob(c.files, path.Join("."+owner, "*_test.go"))
		if !found || len(tests) == 0 {
			return Target{}, KindOf(t.File) == Support
		}
		t = Target{File: tests[0]}
	}
	dir := path.Dir(t.File)
	options := c.options(goValued)
	if !hasFlag(options, "") { // with no pattern, go tests the current folder
		return t, dir == "."
	}
	return t, slices.ContainsFunc(options, func(o option) bool {
		pattern := o.words[0].value
		top, below := strings.CutSuffix(pattern, "...")
		top = path.Clean(top)
		return o.flag == "" && (!strings.HasPrefix(pattern, ".") || top == dir || below && isBelow(dir, top))
	})
}

func (goTest) arguments(c call, targets []Target, _ string) []string {
	options := c.options(goValued)
	dropped := []string{"-json", "-failfast", "-coverprofile"}
	if len(targets) == 0 {
		return append([]string{"-json"}, without(options, dropped...)...)
	}
	args := []string{"-json"}
	for _, t := range targets {
		if dir := shell.Quote("./" + path.Dir(t.File)); !slices.Contains(args, dir) {
			args = append(args, dir)
		}
	}
	if tests := testsOf(targets); tests != nil && !hasFlag(options, "-run") {
		args = append(args, "-run", shell.Quote("^("+strings.Join(tests, "|")+")$"))
	}
	return append(args, without(options, append(dropped, "")...)...)
}

// goEvent is a line of `go test -json`.
type goEvent struct{ Action, Package, Test, Output, ImportPath, FailedBuild string }

func (goTest) read(output, _ string) []Result {
	type test struct{ suite, name string }
	var results []Result
	logs := map[test][]string{}
	statuses := map[string]Status{"pass": Passed, "skip": Skipped, "fail": Failed}
	running := map[test]bool{}
	explained := map[string]bool{} // the packages in which some test has failed
	for line := range strings.Lines(output) {
		var e goEvent
		if json.Unmarshal([]byte(line), &e) != nil {
			e = goEvent{Action: "output", Output: line} // before Go 1.24, the compiler's errors
			if fields := strings.Fields(line); strings.HasSuffix(line, " failed]\n") && len(fields) > 1 {
				e = goEvent{Action: "fail", Package: fields[1], FailedBuild: fields[1]}
			}
		}
		id := test{cmp.Or(e.Package, e.ImportPath), e.Test}
		status, ends := statuses[e.Action]
		if !ends {
			logs[id] = append(logs[id], e.Output)
			if e.Test != "" {
				running[id] = true
			}
			continue
		}
		result := Result{Suite: e.Package, Name: e.Test, Status: status}
		if status == Failed {
			result.Output = strings.Join(logs[id], "")
		}
		delete(logs, id)
		delete(running, id)
		switch {
		case e.Test != "":
			explained[e.Package] = explained[e.Package] || status == Failed
		case status != Failed:
			continue
		case e.FailedBuild != "" || strings.Contains(result.Output, " failed]"):
			result.Status = Broken
			result.Output = strings.Join(slices.Concat(logs[test{}], logs[test{suite: e.FailedBuild}]), "") + result.Output
		default:
			var unfinished []string // a crash or a timeout has ended these
			for other := range running {
				if other.suite == e.Package {
					unfinished = append(unfinished, other.name)
				}
			}
			slices.Sort(unfinished)
			for _, name := range unfinished {
				results = append(results, Result{Suite: e.Package, Name: name, Status: Failed, Output: strings.Join(logs[test{e.Package, name}], "")})
				explained[e.Package] = true
			}
			if explained[e.Package] {
				continue
			}
		}
		results = append(results, result)
	}
	return results
}
