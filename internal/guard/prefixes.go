package guard

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// usualTargets are allowed for every task runner, since the guard reads the targets of only make and just.
const usualTargets = "test tests check lint build fmt format typecheck compile verify package assemble clean generate spec"

// Prefixes lists the allowed command prefixes, for an agent that cannot ask about each command.
//
// The list is narrower than Check.
// It omits each program whose arguments decide whether it is outward, such as xargs, sh and
// curl, and lists a tool only with a subcommand, a script or a target.
// Interpreters and find are the exceptions, since little work can be done without them.
func (p Policy) Prefixes() []string {
	files, err := p.Files()
	if err != nil {
		return nil
	}
	c := &checker{policy: p, files: files}
	known := tables()
	writers, changers := fileWriters, gitWriters+" branch tag stash"
	if p.ReadOnly {
		writers, changers = "", ""
	} else if p.UsersRepo {
		changers = strings.Replace(gitWriters, " clean ", " ", 1)
	}
	list := strings.Fields(strings.Join([]string{shellCommands, fileReaders, systemReaders, toolchains, interpreters, writers, "cd pushd popd set find fd python3 pip3"}, " "))
	list = append(list, "sed -n", "command -v", "git branch --show-current", "git stash list")
	list = append(list, starts("git", strings.Replace(gitReaders, " archive ", " ", 1)+" "+changers)...)
	for name := range known.outward {
		list = append(list, starts(name, localSubcommands(name))...)
	}
	for name, tool := range known.tools {
		list = append(list, toolStarts(name, tool)...)
	}
	list = append(list, projectStarts(files.project)...)
	// The project's scripts and targets may have outward names, such as deploy.
	list = slices.DeleteFunc(list, func(start string) bool { return !c.isSafe(strings.Fields(start)) })

	for _, entry := range p.Allowed {
		words, _ := Words(entry)
		opensMore := len(words) == 1 && CanReachOut(words[0]) || len(words) == 2 && runsAnother(words[0], words[1])
		if len(words) > 0 && (!opensMore || !c.isSafe(words)) {
			list = append(list, entry)
		}
	}
	slices.Sort(list)
	return slices.Compact(list)
}

// Additions lists the entries of Allowed that the safe set lacks.
func (p Policy) Additions() []string {
	files, err := p.Files()
	if err != nil {
		return nil
	}
	c := &checker{policy: p, files: files}
	return slices.DeleteFunc(slices.Clone(p.Allowed), func(entry string) bool {
		words, _ := Words(entry)
		return c.isSafe(words)
	})
}

func starts(start, words string) []string {
	var list []string
	for word := range strings.FieldsSeq(words) {
		list = append(list, start+" "+word)
	}
	return list
}

func runsAnother(program, subcommand string) bool {
	tool := tables().tools[programName(program)]
	return oneOf(subcommand, tool.runs+" "+tool.scripts) || oneOf(program, shells) && subcommand == "-c"
}

func toolStarts(name string, t tool) []string {
	const (
		nodePrograms   = "tsc jest vitest mocha eslint prettier biome playwright vite tsx"
		pythonPrograms = "python pytest ruff mypy pyright black"
	)
	if t.safe == "" {
		return starts(name, usualTargets)
	}
	list := starts(name, t.safe)
	switch name {
	case "npm":
		list = append(list, starts("npx", nodePrograms)...)
	case "pnpm", "yarn":
		list = slices.Concat(list, starts(name, nodePrograms), starts(name+" exec", nodePrograms))
	case "uv", "poetry", "pdm", "pipenv", "hatch":
		list = append(list, starts(name+" run", pythonPrograms)...)
	case "bundle":
		list = append(list, starts("bundle exec", "rspec rubocop ruby")...)
		list = append(list, "bundle exec rake test", "bundle exec rails test")
	case "go", "cargo":
		list = append(list, name+" run") // as an interpreter is
	}
	return list
}

// projectStarts lists the project's own scripts, targets and installed programs.
func projectStarts(dir string) []string {
	var manifest struct{ Scripts map[string]string }
	data, _ := os.ReadFile(filepath.Join(dir, "package.json"))
	_ = json.Unmarshal(data, &manifest) // a project without one has no scripts
	var list []string
	for _, runner := range []string{"npm run", "pnpm run", "pnpm", "yarn run", "yarn", "bun run"} {
		list = append(list, starts(runner, strings.Join(slices.Collect(maps.Keys(manifest.Scripts)), " "))...)
	}

	rule := regexp.MustCompile(`(?m)^(\w[\w-]*)[\w ]*:(?:[^=]|$)`)
	for file, runner := range map[string]string{"Makefile": "make", "makefile": "make", "GNUmakefile": "make", "justfile": "just", "Justfile": "just"} {
		data, _ := os.ReadFile(filepath.Join(dir, file))
		for _, match := range rule.FindAllSubmatch(data, -1) {
			list = append(list, runner+" "+string(match[1]))
		}
	}

	for _, folder := range []string{"", "scripts/", "script/", "bin/", "tools/", ".venv/bin/", "venv/bin/", "vendor/bin/", "node_modules/.bin/"} {
		entries, _ := os.ReadDir(filepath.Join(dir, folder))
		for _, entry := range entries {
			list = append(list, programStarts(dir, folder+entry.Name())...)
		}
	}
	return list
}

// programStarts lists the ways to run a file of the project.
func programStarts(dir, file string) []string {
	info, err := os.Stat(filepath.Join(dir, file))
	if err != nil || info.IsDir() || strings.ContainsAny(file, " \t\n,()\"'") {
		return nil
	}
	var list []string
	switch {
	case strings.HasSuffix(file, "/activate"):
		return []string{"source " + file, ". " + file}
	case strings.HasSuffix(file, ".sh"):
		list = []string{"sh " + file, "bash " + file}
	}
	if info.Mode()&0o111 == 0 {
		return list
	}
	names := []string{"./" + file}
	if strings.Contains(file, "/") {
		names = append(names, file)
	}
	if program, ok := strings.CutPrefix(file, "node_modules/.bin/"); ok {
		names = append(names, "npx "+program)
	}
	if !CanReachOut(file) {
		return append(list, names...)
	}
	for _, name := range names {
		list = append(list, starts(name, usualTargets)...)
	}
	return list
}

// OutwardAfterPrefix lists regular expressions for the outward commands that Prefixes lets through: a script or a
// later target that is named for deploying, and an outward program that find or Python runs.
// A double quote may end the command, as it does in JSON.
// Each expression is short and repeats no group, since Gemini drops any other rule.
func OutwardAfterPrefix() []string {
	known := tables()
	var runners []string
	for name, tool := range known.tools {
		if tool.safe == "" {
			runners = append(runners, name)
		}
	}
	slices.Sort(runners)
	const runner = `(?:\w+ run |npx |\w+ exec |pnpm |yarn |[^ "]*/|)`
	deploy := alternatives(strings.Fields(deployWords)) + `\b`
	script := runner + alternatives(append(strings.Fields(interpreters), "python3", "go run")) + " "
	patterns := []string{
		script + `(?:[^ "]*/|)` + deploy,
		script + `[^-" ][^ "]* (?:\w+ |)(?:deploy|publish|release|upload|dbshell)\b`,
		script + `(?:[^ "]*/|)(?:rails|artisan) db(?:[ "]|$)`,
		`cargo run [^"]*--bin[ =]` + deploy,
		`(?:\./|)` + alternatives(runners) + ` [^"]* :?` + deploy,
	}
	outward := slices.Concat(slices.Sorted(maps.Keys(known.outward)), strings.Fields(requestPrograms), []string{"git push"})
	for some := range slices.Chunk(outward, 60) {
		patterns = append(patterns, `(?:`+runner+`python3? -m|(?:find|fd) .* (?:-exec|-execdir|-x|--exec)) `+alternatives(some)+`[ "]`)
	}
	return patterns
}

func alternatives(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = regexp.QuoteMeta(word)
	}
	return "(?:" + strings.Join(quoted, "|") + ")"
}
