package gate

import (
	"slices"
	"strings"
)

// Commands lists the starts of the shell commands that an agent needs in the project in dir:
// its tools, reading and searching, and the parts of git that stay on this machine.
// A project in no known language gets the common toolchains, so that a first task can choose.
func Commands(dir string) []string {
	project := openFolder(dir)
	commands := languageCommands(project)
	// A repo of several parts keeps their manifests one level down.
	for _, entry := range project.entries {
		if name := entry.Name(); entry.IsDir() && !strings.HasPrefix(name, ".") && name != "node_modules" && name != "vendor" {
			commands = append(commands, languageCommands(project.sub(name))...)
		}
	}
	if len(commands) == 0 {
		commands = slices.Concat([]string{"go", "gofmt", "cargo", "rustc", "make", "pnpm", "yarn", "bun", "uv"},
			javaScriptCommands(project), pythonCommands(project))
	}

	if project.has("GNUmakefile", "makefile", "Makefile") {
		commands = append(commands, "make")
	}
	if project.has("justfile", "Justfile") {
		commands = append(commands, "just")
	}
	commands = append(commands,
		"ls", "cat", "grep", "rg", "find", "head", "tail", "wc", "diff", "cmp", "sort", "uniq", "cut", "tr",
		"sed -n", "jq", "tree", "file", "stat", "which", "pwd", "cd", "echo", "mkdir")
	for _, subcommand := range []string{
		"status", "diff", "log", "show", "blame", "grep", "ls-files", "ls-tree", "rev-parse", "branch --show-current",
		"add", "commit", "mv", "rm", "restore",
	} {
		commands = append(commands, "git "+subcommand)
	}
	return withoutRepeats(commands)
}

func languageCommands(project folder) []string {
	var commands []string
	for _, toolchain := range []struct{ signs, commands []string }{
		{[]string{"go.mod", "go.work"}, []string{"go", "gofmt", "goimports", "golangci-lint", "staticcheck"}},
		{[]string{"Cargo.toml"}, []string{"cargo", "rustc", "rustfmt"}},
		{[]string{"Package.swift", "*.xcodeproj", "*.xcworkspace"}, []string{"swift", "xcodebuild"}},
		{[]string{"deno.json", "deno.jsonc"}, []string{"deno"}},
		{[]string{"Gemfile"}, []string{"bundle", "ruby", "rake", "rspec", "bin/rails"}},
		{[]string{"pom.xml"}, []string{"mvn", "./mvnw", "java", "javac"}},
		{[]string{"build.gradle*", "settings.gradle*"}, []string{"gradle", "./gradlew", "java", "javac"}},
		{[]string{"*.sln", "*.csproj", "*.fsproj"}, []string{"dotnet"}},
		{[]string{"composer.json"}, []string{"composer", "php", "vendor/bin/phpunit"}},
		{[]string{"mix.exs"}, []string{"mix", "elixir"}},
		{[]string{"build.zig"}, []string{"zig"}},
		{[]string{"CMakeLists.txt"}, []string{"cmake", "ctest", "make", "ninja"}},
		{[]string{"CMakeLists.txt", "*.c", "*.cc", "*.cpp"}, []string{"cc", "c++", "gcc", "g++", "clang", "clang++"}},
	} {
		if project.has(toolchain.signs...) {
			commands = append(commands, toolchain.commands...)
		}
	}
	if project.has("package.json", "*.js", "*.mjs") {
		commands = append(commands, javaScriptCommands(project)...)
	}
	if hasPythonProject(project) || project.has("*.py") {
		commands = append(commands, pythonCommands(project)...)
	}
	return commands
}

func withoutRepeats(list []string) []string {
	seen := map[string]bool{}
	return slices.DeleteFunc(list, func(item string) bool {
		repeat := seen[item]
		seen[item] = true
		return repeat
	})
}
