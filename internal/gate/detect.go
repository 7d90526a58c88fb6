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
	if slices.Contains(targets, "check") { // last, since beside a language's own tests it often only lints
		return "make check"
	}
	return ""
}

// makeTargets lists the targets in the one makefile that make would read.
func makeTargets(project folder) []string {
	names := slices.Concat(project.find("GNUmakefile"), project.find("makefile"), project.find("Makefile"))
	if len(names) == 0 {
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
