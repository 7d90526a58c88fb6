package runner

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v3"

	"hench/internal/shell"
)

// packageManager follows a command that runs a script of package.json, in one package or in all of a workspace.
func (r *reader) packageManager(manager string, args []word, at place) bool {
	var name string
	var rest []word
	everywhere, saysRun := false, false
	for i := 0; i < len(args); i++ {
		switch arg := args[i].value; {
		case isOneOf(arg, "-s --silent --if-present --no-bail --parallel --stream"):
		case isOneOf(arg, "-r --recursive -ws --workspaces"):
			everywhere = true
		case isOneOf(arg, "--prefix -C --dir --cwd") && i+1 < len(args):
			i++
			at = at.in(args[i].value)
		case name != "" && (arg == "--" || manager != "npm" || arg != "" && arg[0] != '-'):
			rest = slices.DeleteFunc(slices.Clone(args[i:]), func(w word) bool { return w.value == "--" })
			i = len(args)
		case strings.HasPrefix(arg, "-"):
			return false
		case isOneOf(arg, "run run-script") && !saysRun:
			saysRun = true
		default:
			name = arg
		}
	}
	if !saysRun && (manager == "bun" || manager == "npm" && name != "test") {
		return false
	}
	if !everywhere {
		// pnpm and yarn run a package's program where there is no script of its name.
		return r.packageScript(name, rest, at) || manager != "npm" && name != "" && r.startsRunner(append([]word{{name, name}}, rest...), 0, at.withPackagePrograms())
	}
	members := WorkspaceMembers(r.files, at.dir)
	r.plan.Sources = append(r.plan.Sources, path.Join(at.dir, "package.json"), path.Join(at.dir, "pnpm-workspace.yaml"))
	for _, member := range members {
		r.packageScript(name, rest, at.in(member))
	}
	return len(members) > 0
}

// packageScripts follows npm-run-all.
func (r *reader) packageScripts(args []word, at place) bool {
	scripts := gjson.Get(readFile(r.files, path.Join(at.dir, "package.json")), "scripts|@keys").Array()
	for _, arg := range args {
		for _, name := range scripts {
			if doublestar.MatchUnvalidated(strings.ReplaceAll(arg.value, ":", "/"), strings.ReplaceAll(name.Str, ":", "/")) {
				r.packageScript(name.Str, nil, at)
			}
		}
	}
	return true
}

func (r *reader) packageScript(name string, args []word, at place) bool {
	file := path.Join(at.dir, "package.json")
	scripts := gjson.Get(readFile(r.files, file), "scripts").Map()
	r.plan.Sources = append(r.plan.Sources, file)
	if scripts[name].Str == "" {
		return false
	}
	at = at.withPackagePrograms()
	r.script(scripts["pre"+name].Str, at, false)
	r.script(strings.Join(append([]string{scripts[name].Str}, sources(args)...), " "), at, false)
	r.script(scripts["post"+name].Str, at, false)
	return true
}

// withPackagePrograms returns the place with each node_modules/.bin above it on PATH, as a package manager arranges.
func (p place) withPackagePrograms() place {
	folders, up := "", ""
	for dir := p.dir; ; dir = path.Dir(dir) {
		folders += `"$PWD"` + shell.Quote(up+"/node_modules/.bin") + ":"
		up += "/.."
		if dir == "." || !fs.ValidPath(dir) {
			return p.after("export PATH=" + folders + `"$PATH"`)
		}
	}
}

// WorkspaceMembers lists the packages of the JavaScript workspace in dir, by their paths from dir.
func WorkspaceMembers(files fs.FS, dir string) []string {
	var pnpm struct{ Packages []string }
	_ = yaml.Unmarshal([]byte(readFile(files, path.Join(dir, "pnpm-workspace.yaml"))), &pnpm) // the package manager names its faults
	patterns := pnpm.Packages
	declared := gjson.Get(readFile(files, path.Join(dir, "package.json")), "workspaces")
	if declared.IsObject() {
		declared = declared.Get("packages")
	}
	for _, pattern := range declared.Array() {
		patterns = append(patterns, pattern.Str)
	}
	matches := func(name string) (matched bool) {
		for _, pattern := range patterns {
			if glob, excludes := strings.CutPrefix(pattern, "!"); doublestar.MatchUnvalidated(path.Clean(glob), name) {
				matched = !excludes
			}
		}
		return matched
	}
	folder, err := fs.Sub(files, dir)
	if err != nil || len(patterns) == 0 {
		return nil
	}
	var members []string
	_ = fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		const deepest = 4
		switch {
		case err != nil || !entry.IsDir() || name == ".":
		case hasPrefix(entry.Name(), ".", "node_modules") || strings.Count(name, "/") >= deepest:
			return fs.SkipDir
		case matches(name) && isFile(folder, name+"/package.json"):
			members = append(members, name)
		}
		return nil
	})
	return members
}
