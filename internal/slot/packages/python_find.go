package packages

import (
	"cmp"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
)

// environment is a Python environment of the user's. A slot gets a thin one in its place,
// which borrows the packages, imports the slot's code, and takes whatever an agent installs.
type environment struct {
	prefix      string
	inCheckout  string   // prefix as a path from the checkout's root, or ""
	config      []byte   // its pyvenv.cfg; nil for conda, pyenv or the system's Python
	interpreter string   // with symlinks followed
	lib         string   // the folder of its version, such as "python3.12"
	sites       []string // the folders that it imports packages from, in order
	bins        []string // the folders of its scripts, in order

	active      bool     // VIRTUAL_ENV or CONDA_PREFIX names it
	isDefault   bool     // it is the first Python on PATH
	pathEntries []string // the folders on PATH that the thin environment must come before

	dir           string            // the folder of its manifests, from the root
	takesLockfile bool              // the manager of a lockfile in dir would install into it
	local         []localInstall    // what it has installed from the checkout
	declared      map[string]string // the checkout's requirements at the start: see [declarations]
	userStamp     func() string

	installedVersions func() map[string]string // of the user's packages, by their normal names
}

// localInstall is a package that was installed from a folder of the checkout.
type localInstall struct {
	dir      string // from the root
	metadata string // its absolute .dist-info folder
	editable bool
}

// findEnvironments returns the environments in the checkout, and those outside it that a slot must not use as they are.
// It reads files, since asking Python would cost each run a process.
func (c *Checkout) findEnvironments(folders []string) []*environment {
	var all []*environment
	at := func(prefix string) *environment {
		// /bin may be a link to /usr/bin. A link in the checkout needs a thin environment of its own.
		same := func(env *environment) bool {
			return env.prefix == prefix || env.config == nil && resolve(env.bins[0]) == resolve(join(prefix, "bin"))
		}
		if n := slices.IndexFunc(all, same); n >= 0 {
			return all[n]
		}
		env := c.readEnvironment(prefix)
		if env != nil {
			all = append(all, env)
		}
		return env
	}
	for _, folder := range folders {
		at(join(c.root, folder))
	}
	at(c.canonical(c.vars["VIRTUAL_ENV"]))
	at(c.canonical(c.vars["CONDA_PREFIX"]))

	var onPath []*environment
	for _, dir := range filepath.SplitList(c.vars["PATH"]) {
		dir = filepath.Clean(dir)
		prefix := c.canonical(filepath.Dir(dir))
		switch filepath.Base(dir) {
		case "bin":
		case "shims":
			prefix = c.pyenvPrefix(prefix)
		default:
			continue
		}
		env := at(prefix)
		if env == nil || slices.Contains(onPath, env) {
			continue
		}
		env.pathEntries = []string{dir}
		if len(onPath) == 0 {
			env.isDefault = true
			env.pathEntries = append(env.pathEntries, env.bins...)
		}
		onPath = append(onPath, env)
	}

	var needed []*environment
	for _, env := range all {
		// An agent would install into an environment that is in use, whatever the project's manifests say.
		inUse := (env.active || env.isDefault) && isEnvironment(env.prefix)
		if env.inCheckout != "" || inUse || len(env.local) > 0 || c.importsCheckout(env) {
			env.declared = env.declarations(c.root)
			needed = append(needed, env)
		}
	}
	return needed
}

// canonical spells a path in the checkout from its root.
func (c *Checkout) canonical(file string) string {
	if rel, inside := c.relative(file); inside {
		return join(c.root, rel)
	}
	return filepath.Clean(file)
}

// pyenvPrefix returns the Python that pyenv, kept in the folder home, chooses for the project, or "".
func (c *Checkout) pyenvPrefix(home string) string {
	choice := strings.ReplaceAll(c.vars["PYENV_VERSION"], ":", " ")
	for dir := join(c.root, c.project); choice == "" && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		choice = string(read(dir, ".python-version"))
	}
	versions := strings.Fields(cmp.Or(choice, string(read(home, "version"))))
	if len(versions) == 0 {
		return ""
	}
	matches := glob(home, "versions/"+versions[0])
	if len(matches) == 0 { // 3.12 stands for the latest 3.12.x
		matches = glob(home, "versions/"+versions[0]+".*")
	}
	if len(matches) == 0 {
		return ""
	}
	return join(home, slices.MaxFunc(matches, func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) }))
}

// readEnvironment returns the environment at prefix, or nil if that holds no Python.
func (c *Checkout) readEnvironment(prefix string) *environment {
	if !filepath.IsAbs(prefix) {
		return nil
	}
	programs := glob(prefix, "bin/python3", "bin/python")
	if len(programs) == 0 {
		return nil
	}
	env := &environment{
		prefix:      prefix,
		config:      read(prefix, "pyvenv.cfg"),
		interpreter: resolve(join(prefix, programs[0])),
		bins:        []string{join(prefix, "bin")},
	}
	if rel, inside := c.relative(prefix); inside && rel != "." {
		env.inCheckout = rel
	}
	c.findSites(env)
	if env.config == nil && env.lib == "" {
		return nil
	}
	env.local = c.findLocalInstalls(env.sites)
	env.installedVersions = sync.OnceValue(env.readVersions)
	env.userStamp = sync.OnceValue(func() string {
		return digestText(string(env.config), stamp(slices.Concat(env.sites, env.bins), 0))
	})

	env.dir = c.project
	if env.inCheckout != "" {
		env.dir = path.Dir(env.inCheckout)
	}
	if at := slices.IndexFunc(upward(env.dir), func(dir string) bool { return len(pythonManifests(join(c.root, dir))) > 0 }); at >= 0 {
		env.dir = upward(env.dir)[at]
	}
	env.active = prefix == c.canonical(c.vars["VIRTUAL_ENV"]) || prefix == c.canonical(c.vars["CONDA_PREFIX"])
	env.takesLockfile = env.active || env.inCheckout == path.Join(env.dir, ".venv")
	return env
}

// findSites fills in where an environment keeps packages and scripts, as Python's site module would choose.
func (c *Checkout) findSites(env *environment) {
	env.lib = regexp.MustCompile(`^python\d\.\d+t?`).FindString(filepath.Base(env.interpreter))
	if own := glob(env.prefix, "lib/*/site-packages"); len(own) > 0 && (env.config != nil || env.lib == "") {
		env.lib = path.Base(path.Dir(own[len(own)-1]))
	}
	addSites := func(prefix string, patterns ...string) {
		for _, site := range joinAll(prefix, glob(prefix, patterns...)) {
			if !slices.ContainsFunc(env.sites, func(known string) bool { return resolve(known) == resolve(site) }) {
				env.sites = append(env.sites, site)
			}
		}
	}
	usual := []string{"lib/" + env.lib + "/site-packages", "lib64/" + env.lib + "/site-packages"}
	if env.config != nil {
		addSites(env.prefix, usual...)
		if assignments(env.config)["include-system-site-packages"] != "true" {
			return
		}
	}

	if c.vars["PYTHONNOUSERSITE"] == "" {
		userBase := cmp.Or(c.vars["PYTHONUSERBASE"], filepath.Join(c.vars["HOME"], ".local"))
		framework := filepath.Join(c.vars["HOME"], "Library", "Python", strings.TrimPrefix(env.lib, "python"))
		for _, base := range []string{userBase, framework} {
			known := len(env.sites)
			addSites(base, usual[0], "lib/python/site-packages")
			if len(env.sites) > known {
				env.bins = append(env.bins, join(base, "bin"))
			}
		}
	}
	base := env.basePrefix()
	known := len(env.sites)
	addSites(base, "local/lib*/"+env.lib+"/*-packages") // where pip installs beside a distribution's Python
	if len(env.sites) > known {
		env.bins = append(env.bins, join(base, "local/bin"))
	}
	addSites(env.prefix, usual...)
	addSites(base, append(usual, "lib/python3/dist-packages")...)
}

// basePrefix is the installation that holds the interpreter and the standard library.
func (e *environment) basePrefix() string {
	if home := assignments(e.config)["home"]; home != "" && within(resolve(e.prefix), e.interpreter) {
		return filepath.Dir(home) // the interpreter is a copy
	}
	return filepath.Dir(filepath.Dir(e.interpreter))
}

func (c *Checkout) findLocalInstalls(sites []string) []localInstall {
	var installs []localInstall
	for _, site := range sites {
		for _, name := range glob(site, "*.dist-info") {
			origin := gjson.ParseBytes(read(site, name, "direct_url.json"))
			source, isFolder := sourceFolder(origin)
			if !isFolder {
				continue
			}
			dir, inside := c.relative(source)
			if inside && !slices.ContainsFunc(upward(dir), func(above string) bool { return IsFolder(c.root, above) }) {
				installs = append(installs, localInstall{dir: dir, metadata: join(site, name), editable: origin.Get("dir_info.editable").Bool()})
			}
		}
	}
	return installs
}

// sourceFolder returns the folder that a package was installed from, going by its direct_url.json.
func sourceFolder(origin gjson.Result) (dir string, isFolder bool) {
	address, err := url.Parse(origin.Get("url").Str)
	if err != nil || !origin.Get("dir_info").Exists() {
		return "", false
	}
	return resolve(filepath.FromSlash(address.Path)), true
}

// importsCheckout reports whether an environment has a path file or an import hook that names the checkout.
func (c *Checkout) importsCheckout(env *environment) bool {
	checkout := mapping{from: c.spellings}
	return slices.ContainsFunc(env.sites, func(site string) bool {
		return slices.ContainsFunc(importHooks(site), func(name string) bool { return checkout.names(readHook(site, name)) })
	})
}

// importHooks lists the files of a site folder by which an editable install may lead elsewhere.
func importHooks(site string) []string { return glob(site, "*.pth", "*.egg-link", "_*.py") }

// readHook returns the text of an import hook. A path file's relative lines are made absolute.
func readHook(site, name string) string {
	text := string(read(site, name))
	if path.Ext(name) != ".pth" {
		return text
	}
	var out strings.Builder
	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, " \r\n")
		isCode := strings.HasPrefix(line, "import ") || strings.HasPrefix(line, "import\t")
		if !isCode && line != "" && !strings.HasPrefix(line, "#") {
			line = absolute(site, line)
		}
		out.WriteString(line + "\n")
	}
	return out.String()
}

// activate puts a thin environment wherever vars lead to the user's environment outside the checkout.
func (e *environment) activate(vars variables, thin string) {
	if e.inCheckout != "" {
		return
	}
	for _, name := range []string{"VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT"} {
		if filepath.Clean(vars[name]) == e.prefix {
			vars[name] = thin
		}
	}
	if vars["VIRTUAL_ENV"] == "" && filepath.Clean(vars["CONDA_PREFIX"]) == e.prefix {
		vars["VIRTUAL_ENV"] = thin // uv and Poetry would install into conda's
	}
	dirs := filepath.SplitList(vars["PATH"])
	if at := slices.IndexFunc(dirs, func(dir string) bool { return slices.Contains(e.pathEntries, filepath.Clean(dir)) }); at >= 0 {
		vars["PATH"] = strings.Join(slices.Insert(dirs, at, join(thin, "bin")), string(os.PathListSeparator))
	}
}
