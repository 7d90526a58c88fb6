package packages

import (
	"path"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"hench/internal/proc"
)

const nodeModules = "node_modules"

// ecosystem is how one language keeps its packages. Go and Cargo fetch what they need by themselves.
type ecosystem struct {
	name     string
	manifest string
	folder   string    // where packages go, from the manifest's folder
	proof    string    // a path from the manifest's folder that tells a package folder from any other of its name
	managers []manager // by preference

	// satisfied reports whether the packages in installed are those that the manifests in wanted call for.
	// Both are folders of manifests. If it is nil, only the manager can tell.
	satisfied func(wanted, installed string) bool

	builtInPlace bool // builds write in the package folder
}

// manager is a program that installs packages.
type manager struct {
	lockfile string
	marker   string // a path from the manifest's folder that shows that this manager is in use
	frozen   string // installs from the lockfile
	loose    string // installs where no lockfile is tracked, and leaves none
}

func (m manager) available() bool {
	program, _, _ := strings.Cut(m.frozen, " ")
	return proc.Installed(program)
}

func ecosystems() []*ecosystem {
	return []*ecosystem{
		javascript(),
		{
			name: "php", manifest: "composer.json", folder: "vendor", proof: "vendor/composer", satisfied: composerSatisfied,
			managers: []manager{{lockfile: "composer.lock", frozen: "composer install", loose: "composer update && rm -f composer.lock"}},
		},
		{
			name: "ruby", manifest: "Gemfile", folder: "vendor/bundle", proof: "Gemfile",
			managers: []manager{{lockfile: "Gemfile.lock", frozen: "bundle install", loose: "bundle install && rm -f Gemfile.lock"}},
		},
		{
			name: "elixir", manifest: "mix.exs", folder: "deps", proof: "mix.exs", builtInPlace: true,
			managers: []manager{{lockfile: "mix.lock", frozen: "mix deps.get", loose: "mix deps.get && rm -f mix.lock"}},
		},
		python(),
	}
}

func javascript() *ecosystem {
	// pnpm would link files to its store, so that an edit in a slot changed the user's packages too.
	const pnpm = "pnpm install --prefer-offline --package-import-method clone-or-copy"
	const npm = " --prefer-offline --no-audit --no-fund"
	return &ecosystem{
		name: "js", manifest: "package.json", folder: nodeModules, proof: nodeModules, satisfied: nodeSatisfied,
		managers: []manager{
			{lockfile: "pnpm-lock.yaml", marker: "node_modules/.pnpm", frozen: pnpm + " --frozen-lockfile", loose: pnpm + " --no-lockfile"},
			{lockfile: "yarn.lock", marker: ".yarnrc.yml", frozen: "yarn install --immutable", loose: "yarn install --no-immutable && rm -f yarn.lock"},
			{lockfile: "yarn.lock", marker: "node_modules/.yarn-integrity", frozen: "yarn install --frozen-lockfile --prefer-offline", loose: "yarn install --no-lockfile --prefer-offline"},
			{lockfile: "bun.lock", frozen: "bun install --frozen-lockfile", loose: "bun install --no-save"},
			{lockfile: "bun.lockb", frozen: "bun install --frozen-lockfile", loose: "bun install --no-save"},
			{lockfile: "package-lock.json", frozen: "npm ci" + npm, loose: "npm install --no-package-lock" + npm},
			{lockfile: "npm-shrinkwrap.json", frozen: "npm ci" + npm, loose: "npm install --no-package-lock" + npm},
		},
	}
}

// python describes only Python's lockfiles, since an environment is never copied: see [environment].
func python() *ecosystem {
	return &ecosystem{
		name: "python", manifest: "pyproject.toml", folder: ".venv", proof: ".venv/pyvenv.cfg",
		managers: []manager{
			{lockfile: "uv.lock", frozen: "uv sync --frozen"},
			{lockfile: "poetry.lock", frozen: "poetry install"},
			{lockfile: "pdm.lock", frozen: "pdm sync"},
			{lockfile: "Pipfile.lock", frozen: "pipenv sync --dev"},
		},
	}
}

// owner returns the folder of the manifest that a package folder belongs to. Both are paths from root.
func (e *ecosystem) owner(root, folder string) (dir string, ok bool) {
	above, ok := strings.CutSuffix("/"+folder, "/"+e.folder)
	dir = path.Join(".", above)
	return dir, ok && exists(root, dir, e.proof)
}

func (e *ecosystem) lockfiles() []string {
	var names []string
	for _, m := range e.managers {
		names = append(names, m.lockfile)
	}
	return slices.Compact(names)
}

// lockedManager returns the manager whose lockfile is in dir.
// If two managers share that lockfile, their markers decide.
func (e *ecosystem) lockedManager(dir string) (found manager, ok bool) {
	for _, m := range e.managers {
		if ok && (m.lockfile != found.lockfile || exists(dir, found.marker)) {
			break
		}
		if exists(dir, m.lockfile) {
			found = m
			ok = true
		}
	}
	return found, ok
}

// markedManager returns the manager that has left its marker in dir, or else the last one.
func (e *ecosystem) markedManager(dir string) manager {
	for _, m := range e.managers {
		if m.marker != "" && exists(dir, m.marker) {
			return m
		}
	}
	return e.managers[len(e.managers)-1]
}

func composerSatisfied(wanted, installed string) bool {
	versions := map[string]string{}
	for _, p := range gjson.GetBytes(read(installed, "vendor/composer/installed.json"), "packages").Array() {
		versions[p.Get("name").Str] = p.Get("version").Str
	}
	lock := gjson.ParseBytes(read(wanted, "composer.lock"))
	locked := slices.Concat(lock.Get("packages").Array(), lock.Get("packages-dev").Array())
	return !slices.ContainsFunc(locked, func(p gjson.Result) bool { return versions[p.Get("name").Str] != p.Get("version").Str })
}
