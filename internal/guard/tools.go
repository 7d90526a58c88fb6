package guard

import (
	"slices"
	"strings"
)

// tool describes a program with subcommands or targets, some of which may be outward.
// Its operands are read from the left until one of them is in one of these lists.
// An operand that is in none is judged by its name.
type tool struct {
	valued  string // the options that take a value
	safe    string // subcommands that are allowed with any arguments
	outward string // subcommands that act on a registry or a service
	runs    string // subcommands that run a program
	scripts string // subcommands that run a script of the project by its name
	skips   string // subcommands whose operand is followed by a further subcommand
	// orRuns says that any other first operand is a script of the project or a program of its packages.
	orRuns bool
	// named lists the options whose value is a target.
	named string
}

// toolTable returns the tools by program name.
// An entry that lists only options is a task runner, whose operands are all targets.
func toolTable() map[string]tool {
	const (
		nodeOptions = "-C -F -w --prefix --workspace --filter --dir --cwd --registry --loglevel --reporter --package --tag"
		nodeSafe    = `install i ci add remove rm uninstall update up upgrade dedupe prune rebuild link unlink test t start stop restart
			ls list ll why explain outdated audit view info show search pack init create config get cache store bin root prefix version pkg
			fund doctor help licenses patch patch-commit import approve-builds`
		nodeOutward   = "unpublish deprecate undeprecate dist-tag dist-tags owner access token team org star unstar hook profile tag"
		pythonOptions = `-p -w -C -E --with --with-requirements --with-editable --python --project --directory --package --group --only-group
			--extra --env-file --from --index --spec`
		pythonSafe = "install sync lock add remove uninstall update upgrade list show tree export check build init new venv env pip python version cache config fmt format test"
	)
	return expandKeys(map[string]tool{
		"npm":  {valued: nodeOptions, safe: nodeSafe, outward: nodeOutward, runs: "exec x", scripts: "run run-script"},
		"pnpm": {valued: strings.Replace(nodeOptions, " -w ", " ", 1), safe: nodeSafe, outward: nodeOutward, runs: "exec dlx", scripts: "run run-script", orRuns: true},
		"yarn": {valued: "--cwd --from --include --exclude", safe: nodeSafe + " set constraints", outward: nodeOutward, runs: "exec dlx run", skips: "workspace", orRuns: true},
		"bun":  {valued: nodeOptions + " -e -p --eval --print", safe: nodeSafe + " build pm", runs: "x run", orRuns: true},
		"deno": {valued: "-c --config", safe: "test fmt lint check install add remove cache info doc compile bench coverage eval init types outdated", runs: "run x", scripts: "task"},

		"uv": {valued: pythonOptions, safe: pythonSafe, runs: "run"},
		"poetry pdm pipenv hatch rye pixi pipx flit maturin": {valued: pythonOptions + " -e", safe: pythonSafe + " develop shell inject", runs: "run exec"},
		"conda mamba micromamba":                             {valued: "-n -p --name --prefix", safe: pythonSafe + " create activate deactivate info search shell", runs: "run"},
		"coverage":                                           {valued: "--source --rcfile --include --omit", safe: "report html xml json lcov combine erase", runs: "run"},

		"go": {valued: "-C -tags -ldflags -gcflags -mod -modfile", runs: "run tool",
			safe: "build test vet fmt fix mod get install list generate env version doc work clean help"},
		"cargo": {valued: "-C -Z -p -F --config --manifest-path --package --features --profile --target", outward: "yank owner", named: "--bin",
			safe: `build b check c test t bench clippy fmt doc fix add remove update install uninstall tree metadata clean new init package search
				vendor fetch generate-lockfile nextest expand audit deny insta llvm-cov tarpaulin miri machete udeps outdated rustc version info`,
			scripts: "run r"},
		"rustup": {safe: "show update install toolchain target component default override which", skips: "run"},

		"bundle bundler": {safe: "install update add remove check list show info outdated lock config audit init binstubs", runs: "exec"},
		"gem":            {safe: "install uninstall update list build search info contents env which specification", outward: "yank owner signin signout", runs: "exec"},
		"composer": {valued: "-d --working-dir", runs: "exec", scripts: "run run-script",
			safe: "install update require remove dump-autoload dumpautoload show validate outdated audit why init config test create-project"},
		"dotnet": {valued: "-c -p --configuration --project", outward: "delete", runs: "exec",
			safe: "build test run restore publish pack clean format new add remove list sln tool watch msbuild workload"},
		"mix":                  {safe: "test compile format deps deps.get deps.compile deps.update credo dialyzer docs run release xref new phx.server phx.routes", outward: "hex.retire hex.owner hex.user"},
		"swift":                {valued: "-c", safe: "build test run package format"},
		"dart flutter":         {safe: "test analyze format fix build compile get add upgrade outdated create doctor clean gen-l10n", runs: "run"},
		"cabal stack":          {safe: "build test run bench update install clean repl ghci haddock init sdist", runs: "exec"},
		"opam dune":            {safe: "install list switch env update build test runtest fmt clean promote", runs: "exec"},
		"pod":                  {safe: "install update lib outdated", outward: "trunk"},
		"mise asdf":            {safe: "install use ls list current which env activate trust", runs: "exec x", scripts: "run"},
		"direnv":               {safe: "allow export status hook", runs: "exec"},
		"nix":                  {safe: "build flake fmt eval search log", outward: "copy", runs: "run"},
		"openssl":              {safe: "rand dgst enc base64 req x509 genrsa genpkey rsa pkey ec ecparam pkcs12 sha256 verify version", outward: "s_client s_time"},
		"bazel bazelisk buck2": {valued: "-c --config", safe: "build test query cquery aquery coverage clean info fetch mod version", scripts: "run"},
		"hg jj svn sl":         {safe: "status st log diff show add blame annotate info", outward: "commit ci pull fetch clone checkout"},

		// `lerna version` pushes.
		"lerna": {valued: "--scope --ignore", safe: "list ls changed diff init clean info", outward: "version", runs: "exec", scripts: "run"},

		"jsr changeset rush nuget buf conan luarocks nimble gleam rebar3 shards lein mkdocs docusaurus mike hugo prisma drizzle-kit expo dvc wasm-pack forge cast anchor hardhat truffle meson": {
			valued: "-C --scope --schema --name --config", runs: "exec", outward: "send",
			safe: "build test check lint fmt format generate validate install add list ls status init new serve server start dev compile setup version studio",
		},

		"make gmake bmake ninja": {valued: "-C -f -I -o -W --directory --file"},
		"just task mage invoke inv poe doit scons mask moon pants ant sbt mill rake xtask run-s run-p npm-run-all gulp grunt": {
			valued: "-d -f -t --dir --justfile --taskfile",
		},
		"tox nox": {named: "-e -s --session"},
		"turbo":   {valued: "-c -p -F --filter --configuration --projects --exclude", named: "-t --target --targets"},
		"rails ng nx": {valued: "-c -p --configuration --projects --exclude", named: "-t --target --targets",
			safe: "test lint build serve server generate g new destroy runner routes show graph e2e db:migrate db:prepare"},
		"gradle gradlew": {valued: "-p -x -P -D --tests --project-dir --exclude-task"},
		"mvn mvnw mvnd":  {valued: "-f -s -P -D -T -pl -rf --projects --file --settings --activate-profiles"},
	})
}

func (c *checker) tool(program string, t tool, args []string) {
	output := c.output
	defer func() { c.output = output }()
	if opensDatabase(program, args) {
		c.denyOutward(databases, program+" db")
	}
	valued := t.valued + " " + t.named
	for isFirst := true; ; isFirst = false {
		parsed := parseLeadingOptions(args, valued)
		c.targets(program, parsed.values(t.named)...)
		if len(parsed.operands) == 0 {
			return
		}
		word := parsed.operands[0]
		args = parsed.operands[1:]
		switch {
		case oneOf(word, t.safe):
			return
		case oneOf(word, t.outward):
			c.denyOutward(publishing, program+" "+word)
			return
		case oneOf(word, t.runs):
			c.toolRuns(parseLeadingOptions(args, valued+" -c --call"), program)
			return
		case oneOf(word, t.scripts):
			parsed := parseLeadingOptions(args, valued)
			c.targets(program+" "+word, parsed.values(t.named)...)
			if program != "cargo" { // whose operands are the program's arguments
				c.targets(program+" "+word, first(parsed.operands))
			}
			return
		case oneOf(word, t.skips):
			args = rest(args)
			if program == "rustup" {
				c.command(args, onPath)
				return
			}
		case t.orRuns && !oneOf(word, "workspaces foreach npm recursive"):
			c.targets(program, word)
			c.subshell(func() { c.packageProgram(parsed.operands) })
			return
		case isFirst && word == unknown && t.safe != "":
			c.denyUnlisted("The subcommand of " + program + " comes from a variable or a substitution, so it cannot be checked. Write it out.")
		case !isFileArgument(word):
			c.targets(program, word)
		}
	}
}

// toolRuns checks the program of a subcommand such as `uv run`.
func (c *checker) toolRuns(parsed arguments, program string) {
	if program == "npm" {
		c.scripts(parsed.values("-c --call"))
	}
	if name := first(parsed.operands); strings.Contains(name, ":") && !strings.Contains(name, "/") {
		c.targets(program, name)
	}
	c.subshell(func() { c.packageProgram(parsed.operands) })
}

// isFileArgument reports whether a word is a file or an assignment rather than a target.
// A target that holds slashes, as Bazel's do, has no dot after the last one.
func isFileArgument(word string) bool {
	return strings.Contains(word, "=") || strings.Contains(word, "/") && strings.Contains(word[strings.LastIndex(word, "/"):], ".")
}

func (c *checker) targets(program string, names ...string) {
	for _, name := range names {
		if kind, outward := outwardWord(name); outward {
			if oneOf(name, "publish upload push") {
				kind = publishing
			}
			c.denyOutward(kind, program+" "+name)
		}
	}
}

// interpreters run a script that their first operand names.
const interpreters = `python pypy py ipython node nodejs tsx ts-node ts-node-esm vite-node jiti zx nodemon ruby jruby perl php lua luajit rscript
	julia elixir escript groovy kotlin scala scala-cli clojure clj bb racket guile tclsh raku pwsh powershell`

func (c *checker) interpreter(program string, args []string) {
	valued, inline := "-I -r -d --require --import --loader --env-file --watch-path --project", "-e -E -p --eval --print"
	isPython := oneOf(program, "python pypy py ipython")
	switch {
	case isPython:
		valued, inline = "-W -X", "-c"
	case oneOf(program, "perl ruby"):
		valued, inline = "-I -M -m -r", "-e -E"
	}
	if i := slices.Index(args, "-m"); isPython && i >= 0 && len(parseLeadingOptions(args[:i], valued).operands) == 0 {
		c.packageProgram(args[i+1:])
		return
	}
	parsed := parseLeadingOptions(args, valued+" "+inline)
	// With these options the interpreter runs inline code, checks a script's syntax, or runs it as a test.
	if parsed.has(inline+" -c -l --check --test") || len(parsed.operands) == 0 {
		return
	}
	if script := parsed.operands[0]; strings.Contains(script, "bin/") && tables().has(programName(script)) {
		c.command(parsed.operands, onPath)
	} else {
		c.projectScript(script, parsed.operands[1:])
	}
}
