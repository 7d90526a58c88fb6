package gate

import (
	"os"
	"slices"
	"strings"

	"hench/internal/gate/runner"
)

const cmakeTests = "cmake -S . -B build && cmake --build build && ctest --test-dir build --output-on-failure --no-tests=error"

// Detect returns the command that tests every part of the project in dir, or "" if it has none.
// Tracked lists the files that a slot would have, by their paths from dir.
func Detect(dir string, tracked []string) string {
	t := newTree(openFolder(dir), tracked)
	parts := t.parts()
	first := t.firstCommand()
	if len(parts) == 0 || len(parts) == 1 && parts[0].dir == "." && !t.isToolWithoutPart(first, parts) {
		return first
	}

	var stages []stage
	if first != "" && !t.isToolWithoutPart(first, parts) {
		stages = append(stages, t.newStage(".", first))
	}
	for i, p := range parts {
		if slices.ContainsFunc(stages, func(s stage) bool { return t.covers(s, p) }) {
			continue
		}
		isAlone := (i == 0 || parts[i-1].dir != p.dir) && (i+1 == len(parts) || parts[i+1].dir != p.dir)
		next := t.stageFor(p, isAlone)
		if slices.ContainsFunc(stages, func(s stage) bool { return s.String() == next.String() }) {
			continue
		}
		// The new stage replaces earlier stages of its folder that it covers, as make test may cover the package's script.
		stages = slices.DeleteFunc(stages, func(s stage) bool {
			return s.dir == p.dir && slices.ContainsFunc(parts[:i], func(q part) bool { return q.dir == s.dir && q.command == s.command && t.covers(next, q) })
		})
		stages = append(stages, next)
	}
	commands := make([]string, len(stages))
	for i, s := range stages {
		commands[i] = s.String()
	}
	return strings.Join(commands, " && ")
}

// Folders lists the folders in which the steps of a gate's command run.
// Both project and the results are paths from the repo's root.
func Folders(root, project, command string) []string {
	var dirs []string
	for _, step := range runner.Read(os.DirFS(root), project, command).Steps {
		dirs = append(dirs, step.Dir())
	}
	return withoutRepeats(dirs)
}

// stageFor returns the stage that tests a part.
// It prefers the folder's Makefile, which has flags and set-up that the language's tool alone lacks.
func (t *tree) stageFor(p part, isAlone bool) stage {
	if p.language != javaScript && slices.Contains(makeTargets(t.root.sub(p.dir)), "test") {
		byMake := t.newStage(p.dir, "make test")
		if t.covers(byMake, p) || isAlone && len(byMake.plan.UnknownTests()) > 0 {
			return byMake
		}
	}
	return t.newStage(p.dir, p.command)
}

// firstCommand returns the first test command that fits the project's own folder, or "".
func (t *tree) firstCommand() string {
	project := t.root
	targets := makeTargets(project)
	if slices.Contains(targets, "validate") {
		return "make validate"
	}
	if command := javaScriptTests(project); command != "" {
		return command
	}
	switch {
	case slices.Contains(targets, "test"): // it knows the flags and set-up that a bare tool lacks
		return "make test"
	case project.has("Package.swift", "*.xcodeproj", "*.xcworkspace"):
		return "swift test"
	case project.has("Cargo.toml"):
		return t.cargoTests(".")
	case project.has("go.mod"):
		return goModuleTests
	case project.has("go.work"):
		return goWorkspaceTests
	}
	if command := pythonTests(project, project); command != "" {
		return command
	}
	if hasCMakeTests(project) { // after Python, whose extensions it may only build
		return cmakeTests
	}
	return makeTests(project) // last, since beside a language's own tests "make check" often only lints
}

// isToolWithoutPart reports whether first is a language's own tool that has nothing to test in the
// project's folder, as when go.mod only lists tools or there is a requirements.txt but no tests.
func (t *tree) isToolWithoutPart(first string, parts []part) bool {
	isTool := first == goModuleTests || strings.HasPrefix(first, "cargo ") || first == pythonTests(t.root, t.root)
	return isTool && !slices.ContainsFunc(parts, func(p part) bool { return p.dir == "." && p.command == first })
}

func makeTests(project folder) string {
	targets := makeTargets(project)
	for _, target := range []string{"validate", "test", "check"} {
		if slices.Contains(targets, target) {
			return "make " + target
		}
	}
	return ""
}

func hasCMakeTests(project folder) bool {
	for _, f := range []folder{project, project.sub("test"), project.sub("tests")} {
		lists := strings.ToLower(strings.Join(strings.Fields(f.read("CMakeLists.txt")), ""))
		if strings.Contains(lists, "enable_testing(") || strings.Contains(lists, "include(ctest)") || strings.Contains(lists, "add_test(") {
			return project.has("CMakeLists.txt")
		}
	}
	return false
}

// makeTargets lists the targets in the one makefile that make would read.
func makeTargets(project folder) []string {
	names := slices.Concat(project.find("GNUmakefile"), project.find("makefile"), project.find("Makefile"))
	// A makefile that CMake wrote is skipped, since its target "test" runs the programs without rebuilding them.
	if len(names) == 0 || strings.HasPrefix(project.read(names[0]), "# CMAKE generated file") {
		return nil
	}
	var targets []string
	continued, inDefine := false, false
	for text := range strings.Lines(project.read(names[0])) {
		skip := continued || inDefine || text[0] == '\t'
		text = strings.TrimSpace(text)
		continued = strings.HasSuffix(text, `\`)
		inDefine = hasPrefix(text, "define ", "export define ") || inDefine && !strings.HasPrefix(text, "endef")

		left, right, isRule := strings.Cut(text, ":")
		assigns := strings.HasPrefix(strings.TrimLeft(right, ":"), "=")
		if isRule && !skip && !assigns && !strings.ContainsAny(left, "#=") {
			targets = append(targets, strings.Fields(left)...)
		}
	}
	return targets
}
