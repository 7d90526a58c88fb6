package guard

import (
	"cmp"
	"math"
	"path"
	"slices"
	"strings"
)

// wrapper describes a program that runs its operands as a command.
type wrapper struct {
	valued   string // the options that take a value
	skips    int    // operands that come before the command
	scripts  string // options whose value is a command line
	folder   string // options whose value is the folder to run in
	joins    bool   // it gives its operands to a shell, as one command line
	lines    bool   // each operand is a command line
	packages bool   // it runs the programs of packages
}

func wrapperTable() map[string]wrapper {
	return expandKeys(map[string]wrapper{
		"command entr ccache sccache nohup setsid builtin chronic unbuffer caffeinate busybox valgrind heaptrack rlwrap dbus-run-session cross-env": {},

		"env":              {valued: "-u -P --unset", scripts: "-S --split-string", folder: "-C --chdir"},
		"exec":             {valued: "-a"},
		"xargs":            {valued: "-a -d -E -I -J -L -n -P -s --arg-file --delimiter --max-args --max-chars --max-procs"},
		"parallel":         {valued: "-j -n -N -I --jobs --halt --colsep", joins: true},
		"timeout gtimeout": {valued: "-k -s --kill-after --signal", skips: 1},
		"nice ionice":      {valued: "-n -c --adjustment"},
		"time":             {valued: "-f -o --format --output"},
		"stdbuf":           {valued: "-i -o -e"},
		"taskset":          {skips: 1},
		"flock":            {valued: "-w -E --timeout", skips: 1, scripts: "-c --command"},
		"watch":            {valued: "-n --interval", joins: true},
		"watchexec":        {valued: "-e -w -i --exts --watch --ignore", joins: true},
		"script":           {skips: 1, scripts: "-c --command"},
		"strace ltrace":    {valued: "-e -o -p -s -P"},
		"xvfb-run":         {valued: "-s -n -e -f --server-args"},
		"xcrun":            {valued: "--sdk -sdk --find -f --toolchain", packages: true},
		"dotenv":           {valued: "-e -f -v -c", packages: true},
		"c8 nyc":           {valued: "-r -x --reporter --include --exclude --lines", packages: true},
		"npx pnpx bunx":    {valued: "-p -w --package --workspace --prefix --registry --node-options", scripts: "-c --call", packages: true},
		"uvx":              {valued: "-p -w --from --with --python --index", packages: true},
		"hyperfine":        {valued: "-w -r -m -M -n -L --warmup --runs --min-runs --command-name --export-json --export-markdown", scripts: "-p -s --prepare --setup", lines: true},
		"concurrently":     {valued: "-n -c -s -p --names --prefix-colors --success --prefix", lines: true},
		"corepack":         {packages: true},
		"nix-shell":        {skips: math.MaxInt, scripts: "--run --command"},
		"sudo doas pkexec": {valued: "-g -u --group --user"},
	})
}

func (c *checker) wrapper(program string, w wrapper, args []string) {
	valued := w.valued + " " + w.scripts + " " + w.folder
	parsed := parseLeadingOptions(args, valued)
	inner := parsed.operands[min(w.skips, len(parsed.operands)):]
	if w.skips > 0 && w.scripts != "" && (len(inner) == 0 || oneOf(inner[0], w.scripts)) {
		parsed, inner = parseOptions(args, valued), nil
	}
	if w.lines {
		parsed = parseOptions(args, valued)
		c.scripts(append(parsed.values(w.scripts), parsed.operands...))
		return
	}
	switch program {
	case "command":
		if parsed.has("-v -V") {
			return
		}
	case "sudo", "doas", "pkexec":
		c.denyOutward(machine, program)
	case "time":
		c.paths(Write, parsed.values("-o --output")...)
	case "xargs":
		inner = c.withInput(inner, parsed.values("-I -J -i --replace"))
	case "parallel":
		if i := slices.Index(inner, ":::"); i == 0 {
			c.scripts(inner[1:])
			return
		} else if i > 0 {
			inner, c.input.text = inner[:i], first(inner[i+1:])
		}
		inner = c.withInput(inner, []string{"{}"})
	case "dotenv":
		if first(inner) == "run" {
			inner = parseLeadingOptions(inner[1:], "").operands
		}
	}
	run := func() {
		for _, dir := range parsed.values(w.folder) {
			c.changeFolder(dir)
		}
		for strings.Contains(first(inner), "=") && !w.joins && !w.packages {
			name, value, _ := strings.Cut(inner[0], "=")
			c.shell.vars[name] = []string{value}
			inner = inner[1:]
		}
		c.scripts(parsed.values(w.scripts))
		switch {
		case w.joins:
			c.script(strings.Join(inner, " "))
		case w.packages:
			c.packageProgram(inner)
		default:
			c.command(inner, onPath)
		}
	}
	if program == "command" || program == "builtin" {
		run()
	} else {
		c.subshell(run)
	}
}

func (c *checker) scripts(lines []string) {
	for _, line := range lines {
		c.subshell(func() { c.script(line) })
	}
}

// withInput puts the standard input in place of the marks in a command, or after the command where there are none.
func (c *checker) withInput(args, marks []string) []string {
	if len(args) == 0 {
		return nil
	}
	input := strings.Fields(cmp.Or(c.input.text, unknown))
	c.input = stream{}
	if len(marks) == 0 {
		return slices.Concat(args, input)
	}
	return replaceInAll(args, cmp.Or(marks[0], "{}"), first(input))
}

func replaceInAll(words []string, old, replacement string) []string {
	words = slices.Clone(words)
	for i, word := range words {
		words[i] = strings.ReplaceAll(word, old, replacement)
	}
	return words
}

// packageProgram checks a command whose program is named as a package, such as "@scope/tool@2" or "tool==2".
func (c *checker) packageProgram(args []string) {
	if len(args) == 0 {
		return
	}
	name := strings.TrimPrefix(args[0], "npm:")
	if i := strings.IndexAny(name[min(1, len(name)):], "@=["); i >= 0 {
		name = name[:i+1]
	}
	if module, ok := strings.CutSuffix(strings.TrimRight(name, "0123456789"), "/v"); ok {
		name = module // without a Go module's major version
	}
	c.command(slices.Concat([]string{programOfPackage(name)}, args[1:]), fromPackage)
}

// programOfPackage names the program of a package such as "@railway/cli" or "firebase-tools", if a table has it.
func programOfPackage(name string) string {
	bare := strings.TrimPrefix(name, "@")
	for _, suffix := range []string{"/cli", "-cli", "cli", "-tools", "s/cli", ".cli", "/test"} {
		if program, ok := strings.CutSuffix(bare, suffix); ok && tables().has(program) {
			return program
		}
	}
	if bare != name {
		return path.Base(name) // which must not pass for a file of the project
	}
	return name
}
