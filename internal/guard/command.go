package guard

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// maxNesting bounds the depth of commands that run other commands.
const maxNesting = 16

// origin is where a command's program comes from.
type origin int

const (
	onPath      origin = iota // it must be in the safe set
	fromPackage               // a package manager runs it, so it is allowed unless it is outward
)

// command checks one command, whose words are expanded.
func (c *checker) command(args []string, from origin) {
	if len(args) == 0 || c.err != nil {
		return
	}
	open := c.open
	c.nesting++
	defer func() {
		c.open = open
		c.nesting--
	}()
	if c.nesting > maxNesting {
		c.fail(Deny("Too many commands run one another. Run the last one directly."))
		return
	}
	if f := c.functions[args[0]]; f != nil && !f.running {
		c.callFunction(f, args[1:])
		return
	}
	c.open = open || c.isListed(args)

	program := programName(args[0])
	c.output = c.printedBy(program, args[1:])
	c.namedFiles(program, args[1:])
	known := tables()
	if tool, ok := known.tools[program]; ok {
		c.tool(program, tool, args[1:])
		return
	}
	if wrapper, ok := known.wrappers[program]; ok {
		c.wrapper(program, wrapper, args[1:])
		return
	}
	if kind, ok := known.outward[program]; ok && !c.onlySharesName(args[0]) {
		c.outwardProgram(program, kind, args[1:])
		return
	}
	switch {
	case program == "git":
		c.git(args[1:])
	case program == "find":
		c.find(args[1:])
	case program == "fd", program == "fdfind":
		c.fd(args[1:])
	case oneOf(program, shells):
		c.shellProgram(args[1:])
	case oneOf(program, interpreters):
		c.interpreter(program, args[1:])
	case oneOf(program, requestPrograms):
		c.request(program, args[1:])
	case oneOf(args[0], builtins):
		c.builtin(program, args[1:])
	case known.plain[program]:
	default:
		c.otherProgram(args, from)
	}
}

// programName returns a program's name in lower case, without its folder, version and Windows extension.
func programName(name string) string {
	name = strings.ToLower(path.Base(filepath.ToSlash(name)))
	for _, extension := range []string{".exe", ".cmd", ".bat", ".phar"} {
		name = strings.TrimSuffix(name, extension)
	}
	if bare := strings.TrimRight(name, "0123456789.-"); !tables().has(name) && tables().has(bare) {
		return bare
	}
	return name
}

// otherProgram judges a program that no table names.
func (c *checker) otherProgram(args []string, from origin) {
	name := args[0]
	switch {
	case from == fromPackage && isKnown(name), c.isProjectProgram(name), isInstalledPackage(name):
		c.projectScript(name, args[1:])
	case !isKnown(path.Base(name)):
		c.denyUnlisted("The name of a program comes from a variable or a substitution, so it cannot be checked. Write the name out.")
	case isNamedForDeploying(path.Base(name)):
		c.denyOutward(deploying, name)
	case isNamedForCoding(programName(name)), describesItself(args[1:]):
	default:
		c.denyUnlisted(fmt.Sprintf("%q is not among the allowed programs, so nothing was run. "+
			"Use the usual tools, run a program of the project by its path or through its package manager, or do without it. %s", name, howToAllow))
	}
}

// isProjectProgram reports whether a program is in the checkout or a temporary folder, or is installed for the project.
func (c *checker) isProjectProgram(name string) bool {
	if strings.Contains(name, "/") {
		file := filepath.Clean(absolute(c.shell.dir, name))
		if strings.HasPrefix(name, unknown) || !filepath.IsAbs(file) {
			return isKnown(path.Base(name))
		}
		// Only the folder's links count: a virtual environment's programs are links to the system's.
		dir, _ := follow(filepath.Dir(file))
		return c.files.isWritable(dir)
	}
	folders := filepath.SplitList(first(c.shell.vars["PATH"]))
	for _, dir := range []string{c.shell.dir, c.files.project, c.files.root} {
		for _, bin := range []string{"node_modules/.bin", ".venv/bin", "venv/bin", "vendor/bin"} {
			folders = append(folders, filepath.Join(dir, bin))
		}
	}
	return slices.ContainsFunc(folders, func(dir string) bool {
		file := absolute(c.shell.dir, dir+"/"+name)
		return exists(file) && c.isProjectProgram(filepath.ToSlash(file))
	})
}

// isInstalledPackage reports whether a language's package manager has installed a program for the user.
// Such a program is allowed, since the manager could run it anyway, as `go run` does.
func isInstalledPackage(name string) bool {
	home := homeFolder()
	goPath := first(filepath.SplitList(os.Getenv("GOPATH"))) // go installs into the first of its folders
	folders := []string{
		cmp.Or(os.Getenv("GOBIN"), filepath.Join(cmp.Or(goPath, filepath.Join(home, "go")), "bin")),
		filepath.Join(cmp.Or(os.Getenv("CARGO_HOME"), filepath.Join(home, ".cargo")), "bin"),
		filepath.Join(home, ".dotnet", "tools"),
	}
	if environment := os.Getenv("VIRTUAL_ENV"); environment != "" {
		folders = append(folders, filepath.Join(environment, "bin"))
	}
	return slices.ContainsFunc(folders, func(dir string) bool {
		return filepath.Dir(name) == dir || !strings.Contains(name, "/") && exists(filepath.Join(dir, name))
	})
}

// onlySharesName reports whether name is a program of the project that only has the same name as an outward program.
func (c *checker) onlySharesName(name string) bool {
	const everyday = "service host open render pack lab hub func links mail at op dep cap kind flux security defaults tea modal surge act hench gnhf gemini codex"
	installed := oneOf(path.Base(path.Dir(name)), "bin .bin")
	return strings.Contains(name, "/") && !installed && oneOf(path.Base(name), everyday) && c.isProjectProgram(name)
}

// projectScript judges a script by its name and first arguments. The script's content is not read.
func (c *checker) projectScript(name string, args []string) {
	if isFileNamedForDeploying(name) {
		c.denyOutward(deploying, name)
	}
	if opensDatabase(name, args) {
		c.denyOutward(databases, name+" db")
	}
	for _, arg := range args[:min(2, len(args))] {
		if strings.HasPrefix(arg, "-") || oneOf(arg, "test help") {
			break
		}
		outward := oneOf(arg, "deploy publish dbshell dbconsole") || arg == "upload" && path.Base(name) == "setup.py" ||
			arg == "release" && isNamedForDeploying(path.Base(name)+" "+arg)
		if kind, _ := outwardWord(arg); outward {
			c.denyOutward(kind, name+" "+arg)
		}
	}
}

// isListed reports whether the command starts with an entry of Policy.Allowed that the safe set lacks.
func (c *checker) isListed(args []string) bool {
	return slices.ContainsFunc(c.policy.Allowed, func(entry string) bool {
		start, ok := Words(entry)
		matches := ok && len(start) > 0 && len(args) >= len(start) &&
			c.sameProgram(args[0], start[0]) && slices.Equal(args[1:len(start)], start[1:])
		return matches && !c.isSafe(start)
	})
}

// isSafe reports whether the safe set alone allows a command.
func (c *checker) isSafe(args []string) bool {
	alone := &checker{policy: Policy{Confined: true, UsersRepo: c.policy.UsersRepo}, files: c.files, shell: newShell(c.files.project)}
	alone.command(args, onPath)
	denial, denied := errors.AsType[*Denial](alone.err)
	return !denied || !denial.Unlisted
}

// sameProgram reports whether name is the listed program.
// A listed path may start from the project's folder or from the shell's,
// since each part of a project may have its own copy.
func (c *checker) sameProgram(name, listed string) bool {
	if !strings.Contains(listed, "/") {
		return path.Base(name) == listed
	}
	file := filepath.Clean(absolute(c.shell.dir, name))
	return file == filepath.Clean(absolute(c.files.project, listed)) || file == filepath.Clean(absolute(c.shell.dir, listed))
}

const howToAllow = "The user can allow it with the setting hench.guard.allowedCommands."

func (c *checker) denyUnlisted(reason string) {
	if !c.open {
		c.fail(&Denial{Reason: readable(reason), Unlisted: true})
	}
}

func (c *checker) denyOutward(kind outwardKind, what string) {
	why, instead := kind.explain()
	c.denyUnlisted(fmt.Sprintf("%q %s, so nothing was run. %s %s", what, why, instead, howToAllow))
}

func (c *checker) outwardProgram(program string, kind outwardKind, args []string) {
	// Some system programs, such as BSD's reboot, may act even when they are given --help.
	if describesItself(args) && kind != machine {
		return
	}
	if !oneOf(first(parseOptions(args, "").operands), localSubcommands(program)) {
		c.denyOutward(kind, program)
	}
}

func describesItself(args []string) bool { return len(args) == 1 && oneOf(args[0], "--version --help") }

// opensDatabase reports whether a command starts a web framework's database client.
func opensDatabase(program string, args []string) bool {
	return oneOf(path.Base(program), "rails artisan") && first(args) == "db"
}
