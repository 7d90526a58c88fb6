package runner

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"hench/internal/shell"
)

const (
	maxDepth    = 8 // of scripts that call scripts
	maxSteps    = 1000
	maxFileSize = 4 << 20
)

// reader builds a plan.
type reader struct {
	files fs.FS
	plan  Plan
}

// place is the state of a shell: its folder, the commands that set it up, and how deep in scripts it is.
type place struct {
	dir    string
	before []string
	depth  int
}

func (p place) after(command string) place {
	p.before = append(slices.Clip(p.before), command)
	return p
}

func (p place) in(dir string) place {
	p = p.after("cd " + shell.Quote(dir))
	p.dir = path.Join(p.dir, dir)
	return p
}

// word is a shell word as it was written, and without its quotes. An expansion stays in the value as it was written.
type word struct{ source, value string }

func sources(words []word) []string {
	texts := make([]string, len(words))
	for i, w := range words {
		texts[i] = w.source
	}
	return texts
}

func values(words []word) []string {
	texts := make([]string, len(words))
	for i, w := range words {
		texts[i] = w.value
	}
	return texts
}

// script is one text that a shell runs.
type script struct {
	*reader
	text       string
	stopsEarly bool // at the first command that fails
}

func (r *reader) script(text string, at place, stopsEarly bool) {
	parsed, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if at.depth++; err != nil || at.depth > maxDepth || len(r.plan.Steps) > maxSteps {
		r.add(Unknown, text, at)
		return
	}
	s := &script{reader: r, text: text, stopsEarly: stopsEarly}
	s.statements(parsed.Stmts, &at)
}

func (r *reader) add(kind StepKind, text string, at place) {
	r.plan.Steps = append(r.plan.Steps, Step{Kind: kind, Text: text, before: at.before, dir: at.dir})
}

func (s *script) source(node syntax.Node) string {
	return strings.TrimSuffix(s.text[node.Pos().Offset():node.End().Offset()], ";")
}

func (s *script) statements(list []*syntax.Stmt, at *place) {
	for i, statement := range list {
		first := len(s.plan.Steps)
		s.statement(statement, at)
		if i < len(list)-1 && !s.stopsEarly { // its failure would not fail the gate
			for j := range s.plan.Steps[first:] {
				s.plan.Steps[first+j].Kind = Unknown
			}
			s.plan.context = append(s.plan.context, s.source(list[i+1]))
		}
	}
}

func (s *script) statement(statement *syntax.Stmt, at *place) {
	if statement.Negated || statement.Background {
		s.unknown(statement, *at)
		return
	}
	switch command := statement.Cmd.(type) {
	case *syntax.BinaryCmd:
		switch {
		case command.Op == syntax.AndStmt:
			s.statement(command.X, at)
			s.statement(command.Y, at)
		case command.Op == syntax.OrStmt && s.source(command.Y) == "exit 1":
			s.statement(command.X, at)
		default:
			s.unknown(statement, *at)
		}
	case *syntax.Subshell:
		s.statements(command.Stmts, new(*at))
	case *syntax.Block:
		s.statements(command.Stmts, at)
	case *syntax.DeclClause, *syntax.FuncDecl:
		*at = at.after(s.source(statement))
	case *syntax.CallExpr:
		s.command(statement, command, at)
	default:
		s.unknown(statement, *at)
	}
}

func (s *script) words(call *syntax.CallExpr) (assignments []string, words []word) {
	for _, assignment := range call.Assigns {
		assignments = append(assignments, s.source(assignment))
	}
	for _, arg := range call.Args {
		if source := s.source(arg); source != `"$@"` && source != "$@" { // no arguments are passed on
			words = append(words, word{source, s.unquote(arg.Parts)})
		}
	}
	return assignments, words
}

func (s *script) unquote(parts []syntax.WordPart) (value string) {
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.SglQuoted:
			value += part.Value
		case *syntax.DblQuoted:
			value += s.unquote(part.Parts)
		default:
			value += s.source(part)
		}
	}
	return value
}

// unknown adds a step that cannot be followed, with the files that decide what it does.
func (s *script) unknown(statement *syntax.Stmt, at place) {
	s.add(Unknown, s.source(statement), at)
	for node := range syntax.Preorder(statement) {
		call, isCall := node.(*syntax.CallExpr)
		if !isCall {
			continue
		}
		_, words := s.words(call)
		words = words[wrappers(values(words)):]
		inner := reader{files: s.files}
		if len(words) > 0 && !inner.follow(words, at) {
			inner.noteScript(words, at)
		}
		s.plan.Sources = append(s.plan.Sources, inner.plan.Sources...)
		s.plan.Scripts = append(s.plan.Scripts, inner.plan.Scripts...)
		s.plan.context = append(s.plan.context, inner.plan.context...)
		for _, step := range inner.plan.Steps {
			s.plan.context = append(s.plan.context, step.Command(""))
		}
	}
}

func (s *script) command(statement *syntax.Stmt, call *syntax.CallExpr, at *place) {
	assignments, words := s.words(call)
	if len(words) == 0 {
		*at = at.after(s.source(call))
		return
	}
	name, last := words[0].value, words[len(words)-1].value
	isFolderOfRepo := fs.ValidPath(path.Join(at.dir, last)) && !strings.ContainsAny(last, "$~`") && !path.IsAbs(last)
	switch {
	case name == "cd" && len(words) == 2 && isFolderOfRepo:
		*at = at.in(last)
		return
	case name == "set":
		setsErrExit := slices.ContainsFunc(words, func(w word) bool { return w.value == "errexit" || hasPrefix(w.value, "-e", "-ue", "-xe") })
		s.stopsEarly = setsErrExit || s.stopsEarly && last != "+e"
		return
	case isOneOf(name, "cd . source unset ulimit umask"):
		s.noteScript(words, *at)
		*at = at.after(s.source(call))
		return
	case isOneOf(name, "true : echo printf") && statement.Redirs == nil, name == "exit" && last != "1":
		if name == "exit" {
			s.plan.context = append(s.plan.context, s.source(call))
		}
		return
	}

	here := *at
	wrapped := wrappers(values(words))
	for _, w := range words[:wrapped] {
		if strings.Contains(w.value, "=") && !strings.HasPrefix(w.value, "-") {
			assignments = append(assignments, w.source)
		}
	}
	if assignments != nil {
		here = here.after("export " + strings.Join(assignments, " "))
	}
	switch inner := words[wrapped:]; {
	case s.startsRunner(words, wrapped, here), s.follow(inner, here):
	case isLinter(values(inner)):
		s.add(Lint, s.source(statement), *at)
	default:
		s.add(Unknown, s.source(statement), *at)
		s.plan.Steps[len(s.plan.Steps)-1].builds = isCompiler(values(inner))
		s.noteScript(inner, *at)
	}
}

// wrappers counts the leading words of a command that only start the rest, such as "uv run" or "timeout 60".
func wrappers(words []string) int {
	for i := 0; i < len(words)-1; i++ {
		name := path.Base(words[i])
		switch {
		case isOneOf(name, "uv poetry pdm pipenv hatch") && words[i+1] == "run", isOneOf(name, "npm pnpm yarn") && words[i+1] == "exec":
			i++
		case isOneOf(name, "env exec time nice timeout npx bunx cross-env c8 nyc xvfb-run"):
		case i > 0 && (hasPrefix(words[i], "-") || strings.ContainsAny(words[i][:min(1, len(words[i]))], "0123456789") || strings.Contains(words[i], "=")):
		default:
			return min(i, len(words)-1)
		}
	}
	return max(len(words)-1, 0)
}

// startsRunner adds a step if the words start a known runner, and reports whether they do.
// The values of a wrapper's flags may come before the runner.
func (r *reader) startsRunner(words []word, wrapped int, at place) bool {
	last := wrapped
	if wrapped > 0 && hasPrefix(words[wrapped-1].value, "-") {
		last = len(words) - 1
	}
	for start := wrapped; start <= last; start++ {
		for _, tool := range tools() {
			size := tool.starts(values(words[start:]))
			files, err := fs.Sub(r.files, at.dir)
			if size == 0 || err != nil {
				continue
			}
			r.add(Tests, strings.Join(sources(words), " "), at)
			r.plan.Steps[len(r.plan.Steps)-1].call = call{tool: tool, program: words[:start+size], args: words[start+size:], files: files}
			return true
		}
	}
	return false
}

// follow adds the steps of a command that runs others, and reports whether it is one.
func (r *reader) follow(words []word, at place) bool {
	switch name := path.Base(words[0].value); {
	case isOneOf(name, "npm pnpm yarn bun"):
		return r.packageManager(name, words[1:], at)
	case isOneOf(name, "run-s run-p npm-run-all"):
		return r.packageScripts(words[1:], at)
	case isOneOf(name, "make gmake"):
		return r.make(words[1:], at)
	case isOneOf(name, "sh bash") && len(words) == 3 && isOneOf(words[1].value, "-c -ec"):
		r.script(words[2].value, at, words[1].value == "-ec")
		return true
	case isOneOf(name, "sh bash") && len(words) == 2:
		return r.shellScript(words[1].value, at)
	default:
		return len(words) == 1 && strings.Contains(words[0].value, "/") && r.shellScript(words[0].value, at)
	}
}

// shellScript follows a script that does nothing but start known tools, one after another.
func (r *reader) shellScript(name string, at place) bool {
	file := path.Join(at.dir, name)
	text := readFile(r.files, file)
	first, _, _ := strings.Cut(text, "\n")
	if strings.HasPrefix(first, "#!") && !strings.Contains(first, "sh") || path.IsAbs(name) {
		return false
	}
	dir := path.Dir(name)
	text = strings.NewReplacer(`$(dirname "$0")`, dir, `$(dirname $0)`, dir, `$(dirname "${BASH_SOURCE[0]}")`, dir, "\r\n", "\n").Replace(text)
	inner := reader{files: r.files}
	inner.script(text, at, strings.HasSuffix(first, " -e"))
	if !inner.plan.Has(Tests) || len(inner.plan.UnknownTests()) > 0 {
		return false
	}
	r.plan = Plan{
		Steps: slices.Concat(r.plan.Steps, inner.plan.Steps), Sources: slices.Concat(r.plan.Sources, inner.plan.Sources, []string{file}),
		Scripts: slices.Concat(r.plan.Scripts, inner.plan.Scripts), context: slices.Concat(r.plan.context, inner.plan.context),
	}
	return true
}

// noteScript notes the file that a command runs, itself or through an interpreter.
func (r *reader) noteScript(words []word, at place) {
	name := words[0].value
	program := path.Base(name)
	if hasPrefix(program, "python") || isOneOf(program, "sh bash dash zsh . source node tsx ts-node deno bun ruby perl php lua bats") {
		operand := slices.IndexFunc(words[1:], func(w word) bool { return !strings.HasPrefix(w.value, "-") })
		name = words[operand+1].value
	} else if !strings.Contains(name, "/") {
		name = map[string]string{"just": "justfile", "task": "Taskfile.yml", "rake": "Rakefile", "nox": "noxfile.py", "make": r.makefile(at.dir)}[program]
	}
	if file := path.Join(at.dir, name); !path.IsAbs(name) && isFile(r.files, file) {
		r.plan.Scripts = append(r.plan.Scripts, file)
	}
}

func isLinter(words []string) bool {
	name, command := path.Base(words[0]), strings.Join(words[:min(2, len(words))], " ")
	if i := slices.Index(words, "-m"); i == 1 && len(words) > 2 {
		name = words[2]
	}
	const linters = "eslint prettier standard semistandard xo biome oxlint tslint jshint stylelint markdownlint publint " +
		"gofmt golangci-lint staticcheck ruff flake8 pylint mypy pyright black isort shellcheck"
	return isOneOf(name, linters) || slices.Contains([]string{"go vet", "cargo clippy", "cargo fmt"}, command) || name == "tsc" && slices.Contains(words, "--noEmit")
}

func isCompiler(words []string) bool {
	return cmp.Or(startsWith(words, "go", "build"), startsWith(words, "cargo", "build"), startsWith(words, "cargo", "check"), startsWith(words, "tsc")) > 0
}

func isFile(files fs.FS, name string) bool {
	info, err := fs.Stat(files, name)
	return err == nil && info.Mode().IsRegular() && info.Size() <= maxFileSize
}

// readFile returns "" for what is not a file of a usual size.
func readFile(files fs.FS, name string) string {
	if !isFile(files, name) { // opening a named pipe would block
		return ""
	}
	data, _ := fs.ReadFile(files, name)
	return strings.TrimPrefix(string(data), "\ufeff")
}

// makefile returns the name of the makefile that make would read in dir, or "".
func (r *reader) makefile(dir string) string {
	names := slices.DeleteFunc([]string{"GNUmakefile", "makefile", "Makefile"}, func(name string) bool { return !isFile(r.files, path.Join(dir, name)) })
	return cmp.Or(names...)
}
