package gate

import (
	"slices"
	"strings"
)

// Detect returns the test command of the project in dir, or "" if it has none.
func Detect(dir string) string {
	project := openFolder(dir)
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
		return "cargo test"
	case project.has("go.mod"):
		return "go test ./..."
	case project.has("go.work"): // "./..." matches nothing outside a module
		return "go test $(go list -m -f '{{.Path}}/...')"
	}
	if command := pythonTests(project); command != "" {
		return command
	}
	if hasCMakeTests(project) { // after Python, whose extensions it may only build
		return "cmake -S . -B build && cmake --build build && ctest --test-dir build --output-on-failure --no-tests=error"
	}
	if slices.Contains(targets, "check") { // last, since beside a language's own tests it often only lints
		return "make check"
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
	// The target "test" that CMake writes runs the programs as they were last built.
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
