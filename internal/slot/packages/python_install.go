package packages

import (
	"context"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/BurntSushi/toml"

	"hench/internal/proc"
	"hench/internal/shell"
)

// pythonManifests lists the files in dir that say what to install.
func pythonManifests(dir string) []string {
	patterns := []string{"pyproject.toml", "setup.py", "setup.cfg", "Pipfile", "*requirements*.txt", "requirements/*.txt"}
	return glob(dir, append(patterns, python().lockfiles()...)...)
}

func (e *environment) key() string { return "python environment:" + e.prefix }

func (e *environment) source(i *Installer) string {
	return digestText(e.userStamp(), fmt.Sprint(e.additions(i.notes)))
}

func (e *environment) watched(i *Installer) []string { return []string{i.thinPrefix(e)} }

// dirs lists the folders whose manifests bear on the environment, as paths from the root.
func (e *environment) dirs() []string {
	dirs := []string{e.dir}
	for _, local := range e.local {
		dirs = append(dirs, local.dir)
	}
	slices.Sort(dirs)
	return slices.Compact(dirs)
}

func (e *environment) digest(root string) string {
	var parts []string
	for _, dir := range e.dirs() {
		parts = append(parts, digestFiles(join(root, dir), pythonManifests(join(root, dir))))
	}
	return digestText(parts...)
}

// install makes the thin environment, and adds to it what agents have installed, and what the slot's manifests want and the user lacks.
func (e *environment) install(ctx context.Context, j *job) error {
	if e.inCheckout != "" && !isDir(j.root, path.Dir(e.inCheckout)) && !isDir(j.root, e.dir) {
		return nil
	}
	if err := e.build(ctx, j); err != nil {
		return err
	}
	m, locked := e.lockedBy(j.root)
	if !locked {
		if err := e.carry(ctx, j); err != nil {
			return err
		}
	}
	if j.checkout.setup != nil {
		return nil
	}
	if locked {
		err := j.run(ctx, e.dir, m.frozen)
		if j.canDoWithout(ctx, err) {
			return e.build(ctx, j)
		}
		return err
	}

	installed := maps.Clone(e.installedVersions())
	for name, d := range e.distributions(j.thinPrefix(e)) {
		installed[name] = d.version
	}
	pip := e.pip(j.thinPrefix(e), installed)
	for _, dir := range e.dirs() {
		for _, g := range readGroups(join(j.root, dir)) {
			before := e.declared[path.Join(dir, g.name)]
			added := slices.DeleteFunc(slices.Clone(g.requirements), func(r string) bool { return slices.Contains(strings.Split(before, "\n"), r) })
			if len(added) > 0 && (g.name != packagingGroup || e.isInstalledFrom(dir)) {
				if err := j.run(ctx, dir, g.command(pip, added)); err != nil {
					return err
				}
			} else if lacking := g.lacking(installed); len(lacking) > 0 {
				// An earlier run's task may have added these requirements.
				// The checkout works without them, so a failure is ignored.
				if err := j.run(ctx, dir, g.command(pip, lacking)); ctx.Err() != nil {
					return err
				}
			}
		}
	}
	return nil
}

// lockedBy returns the manager whose lockfile, in the slot at root, alone decides what the environment holds.
func (e *environment) lockedBy(root string) (m manager, locked bool) {
	m, locked = python().lockedManager(join(root, e.dir))
	return m, locked && e.takesLockfile && m.available()
}

func (e *environment) isInstalledFrom(dir string) bool {
	return slices.ContainsFunc(e.local, func(local localInstall) bool { return local.dir == dir })
}

// pip returns the start of a command that installs into the thin environment.
func (e *environment) pip(thin string, installed map[string]string) string {
	interpreter := shell.Quote(join(thin, "bin", "python"))
	if _, ok := installed["pip"]; !ok && proc.Installed("uv") {
		return "uv pip install --python " + interpreter
	}
	return interpreter + " -m pip install"
}

func (e *environment) readVersions() map[string]string {
	versions := map[string]string{}
	for _, site := range slices.Backward(e.sites) {
		for _, entry := range glob(site, "*.dist-info", "*.egg-info") {
			name, version := splitMetadataName(entry)
			versions[name] = version
		}
	}
	return versions
}

// splitMetadataName returns the normal name and the version in the name of a .dist-info or .egg-info.
func splitMetadataName(entry string) (name, version string) {
	name, rest, _ := strings.Cut(strings.TrimSuffix(entry, path.Ext(entry)), "-")
	version, _, _ = strings.Cut(rest, "-")
	return normalName(name), version
}

func normalName(name string) string {
	return strings.NewReplacer("-", "_", ".", "_").Replace(strings.ToLower(name))
}

// declarations returns the requirements under root, one a line, by the path of their group.
func (e *environment) declarations(root string) map[string]string {
	declared := map[string]string{}
	for _, dir := range e.dirs() {
		for _, g := range readGroups(join(root, dir)) {
			declared[path.Join(dir, g.name)] = strings.Join(g.requirements, "\n")
		}
	}
	return declared
}

// packagingGroup stands for how the project itself is installed. Its one requirement is a digest of that.
const packagingGroup = "packaging"

// group is a list of requirements that are installed together.
type group struct {
	name         string
	requirements []string
	isFile       bool // name is a requirements file
	main         bool // the project cannot run without it
}

// readGroups reads the requirements in dir.
func readGroups(dir string) []group {
	var groups []group
	for _, file := range pythonManifests(dir) {
		if path.Ext(file) != ".txt" {
			continue
		}
		g := group{name: file, isFile: true, main: file == "requirements.txt"}
		for line := range strings.Lines(string(read(dir, file))) {
			line, _, _ = strings.Cut(" "+line, " #")
			if line = strings.Trim(line, " \t\r\n\\"); line != "" {
				g.requirements = append(g.requirements, line)
			}
		}
		groups = append(groups, g)
	}

	var file struct {
		Project struct {
			Name         string
			Version      string
			Dependencies []string
			Extras       map[string][]string `toml:"optional-dependencies"`
			Scripts      map[string]any
			EntryPoints  map[string]any `toml:"entry-points"`
		}
		Groups map[string][]any `toml:"dependency-groups"`
		Build  map[string]any   `toml:"build-system"`
		Tool   struct {
			Setuptools, Flit, Poetry map[string]any
			Hatch, PDM               struct{ Build map[string]any }
		}
	}
	_ = toml.Unmarshal(read(dir, "pyproject.toml"), &file) // the project's own tools report a malformed file
	project := file.Project
	groups = append(groups, group{name: "dependencies", requirements: project.Dependencies, main: true})
	for _, name := range slices.Sorted(maps.Keys(project.Extras)) {
		groups = append(groups, group{name: "extra " + name, requirements: project.Extras[name]})
	}
	for _, name := range slices.Sorted(maps.Keys(file.Groups)) {
		g := group{name: "group " + name}
		for _, entry := range file.Groups[name] {
			if requirement, ok := entry.(string); ok { // others include a group
				g.requirements = append(g.requirements, requirement)
			}
		}
		groups = append(groups, g)
	}

	packaging := fmt.Sprint(project.Name, project.Version, project.Scripts, project.EntryPoints, file.Build, file.Tool)
	digest := digestText(packaging, digestFiles(dir, []string{"setup.py", "setup.cfg"}))
	return append(groups, group{name: packagingGroup, requirements: []string{digest}})
}

// command returns the command that installs some of a group's requirements.
func (g group) command(pip string, requirements []string) string {
	switch {
	case g.name == packagingGroup: // the first command needs no network
		return pip + " --no-build-isolation -e . || " + pip + " -e ."
	case g.isFile: // a requirements file may hold options and hashes, so it is installed whole
		return pip + " -r " + shell.Quote(g.name)
	default:
		return pip + " " + shell.Join(requirements...)
	}
}

// plainRequirement matches one that holds on every system. It captures the name, and a pinned version.
var plainRequirement = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^([A-Za-z0-9][\w.-]*)\s*(?:\[[^]]*\])?\s*(?:==\s*([\w.]+)|[<>=!~][^;]*)?$`)
})

// lacking returns the group's requirements that are not installed.
// It returns none for an optional group of which the user has under half, since they do not seem to use it.
func (g group) lacking(installed map[string]string) []string {
	var lacking []string
	present := 0
	absent := 0
	for _, requirement := range g.requirements {
		match := plainRequirement().FindStringSubmatch(requirement)
		if match == nil || g.name == packagingGroup {
			continue
		}
		version, ok := installed[normalName(match[1])]
		if ok {
			present++
		} else {
			absent++
		}
		if pin := match[2]; !ok || pin != "" && pin != version {
			lacking = append(lacking, requirement)
		}
	}
	if !g.main && present < absent {
		return nil
	}
	return lacking
}
