package sandbox

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"hench/internal/proc"
)

// cacheList gathers the places where build tools write.
// It reads their variables and files, since asking a tool would cost a process.
type cacheList struct {
	home, workspace     string
	config, data, state string // the XDG folders
	goConfig            string
	places              []place
}

func newCacheList(workspace string) *cacheList {
	home, _ := os.UserHomeDir()
	c := &cacheList{home: home, workspace: workspace}
	c.config = c.variable("XDG_CONFIG_HOME", ".config")
	c.data = c.variable("XDG_DATA_HOME", ".local/share")
	c.state = c.variable("XDG_STATE_HOME", ".local/state")
	c.goConfig = under(c.config, "go")
	return c
}

// caches lists the places where build tools write. The system is a value of runtime.GOOS.
func caches(workspace, system string) []place {
	c := newCacheList(workspace)
	if system == "darwin" {
		c.addMacOS()
	}
	c.add(true, c.variable("XDG_CACHE_HOME", ".cache"))
	c.add(false, under(c.home, ".cache")) // some tools know no other
	c.addGo()
	c.addJavaScript()
	c.addRust()
	c.addPython()
	c.addDotNet()
	c.addOthers()
	return c.places
}

// addMacOS adds the folders that tools use on macOS in place of the XDG folders.
func (c *cacheList) addMacOS() {
	library := under(c.home, "Library")
	support := under(library, "Application Support")
	c.goConfig = under(support, "go")
	c.add(true, under(library, "Caches"))
	if temporary := c.variable("TMPDIR", ""); filepath.Base(temporary) == "T" { // the user's own caches of the system lie beside it
		c.add(false, under(filepath.Dir(filepath.Clean(temporary)), "C"))
	}
	c.add(proc.Installed("pnpm"), under(library, "pnpm"))
	c.add(proc.Installed("npm"), under(library, "Preferences/astro"))
	c.add(proc.Installed("swift"), under(library, "org.swift.swiftpm"), under(library, "Developer/Xcode/DerivedData"))
	c.add(proc.Installed("hatch"), under(support, "hatch"))
	c.add(false, under(support, "virtualenv"), under(support, "kotlin"))
}

// addDotNet adds .NET's caches, and the folders that dotnet makes when it first runs.
func (c *cacheList) addDotNet() {
	installed, home := proc.Installed("dotnet"), cmp.Or(c.variable("DOTNET_CLI_HOME", ""), c.home)
	c.add(installed, cmp.Or(c.variable("NUGET_PACKAGES", ""), under(home, ".nuget/packages")), under(c.data, "NuGet"),
		under(home, ".dotnet"), under(home, ".templateengine"), under(c.home, ".aspnet"))
	if settings := under(home, ".nuget/NuGet"); !exists(under(settings, "NuGet.Config")) { // once written, these name the user's feeds
		c.add(installed, settings)
	}
}

func (c *cacheList) addGo() {
	saved := readAssignments(cmp.Or(c.path(os.Getenv("GOENV")), under(c.goConfig, "env")))
	setting := func(name string) string { return cmp.Or(os.Getenv(name), saved[name]) }
	gopath, _, _ := strings.Cut(cmp.Or(setting("GOPATH"), under(c.home, "go")), string(filepath.ListSeparator))
	c.add(proc.Installed("go"),
		setting("GOCACHE"), setting("GOMODCACHE"), setting("GOTMPDIR"),
		under(gopath, "pkg"), under(c.goConfig, "telemetry"))
	c.add(false, c.variable("GOLANGCI_LINT_CACHE", ""))
}

// addRust adds only parts of cargo's home, since that also holds programs, settings and tokens.
func (c *cacheList) addRust() {
	cargo, home := proc.Installed("cargo"), c.variable("CARGO_HOME", ".cargo")
	c.add(cargo, under(home, "registry"), under(home, "git"),
		c.variable("CARGO_TARGET_DIR", ""), c.variable("CARGO_BUILD_TARGET_DIR", ""), c.variable("CARGO_BUILD_BUILD_DIR", ""))
	for _, name := range []string{".package-cache", ".package-cache-mutate", ".global-cache"} {
		file := place{path: under(home, name)}
		if cargo {
			file.make = makeFile
		}
		c.places = append(c.places, file)
	}
	c.add(proc.Installed("rustup"), c.variable("RUSTUP_HOME", ".rustup"))
	c.add(false, c.variable("SCCACHE_DIR", ""))
}

func (c *cacheList) addPython() {
	c.add(true, c.variable("PIP_CACHE_DIR", ""), c.variable("PYTHONPYCACHEPREFIX", ""), c.variable("PRE_COMMIT_HOME", ""))
	c.add(proc.Installed("uv"), c.variable("UV_CACHE_DIR", ""),
		cmp.Or(c.variable("UV_PYTHON_INSTALL_DIR", ""), under(c.data, "uv/python")))
	c.add(proc.Installed("poetry"), c.variable("POETRY_CACHE_DIR", ""), c.variable("POETRY_VIRTUALENVS_PATH", ""))
	c.add(proc.Installed("pipenv"), cmp.Or(c.variable("WORKON_HOME", ""), under(c.data, "virtualenvs")))
	c.add(proc.Installed("hatch"), under(c.data, "hatch"))
	c.add(false, under(c.data, "virtualenv"))
}

func (c *cacheList) addOthers() {
	c.add(proc.Installed("gradle") || c.projectHas("gradlew"), c.variable("GRADLE_USER_HOME", ".gradle"))
	c.add(proc.Installed("mvn") || c.projectHas("mvnw"), under(c.home, ".m2/repository"), under(c.home, ".m2/wrapper"))
	c.add(proc.Installed("sbt"), under(c.home, ".sbt"), under(c.home, ".ivy2"))
	c.add(proc.Installed("dart"), c.variable("PUB_CACHE", ".pub-cache"))
	c.add(proc.Installed("mix"), c.variable("HEX_HOME", ".hex"))
	c.add(false, c.variable("CCACHE_DIR", ".ccache"), c.variable("COMPOSER_CACHE_DIR", ".composer/cache"),
		c.variable("ZIG_GLOBAL_CACHE_DIR", ""), under(c.home, ".bundle/cache"), under(c.data, "kotlin"))
}

// add lists folders as writable. If needed is true, the missing ones are to be made.
// Empty paths are ignored later.
func (c *cacheList) add(needed bool, folders ...string) {
	for _, folder := range folders {
		p := place{path: folder}
		if needed {
			p.make = makeFolder
		}
		c.places = append(c.places, p)
	}
}

// variable returns the path in an environment variable.
// If that is unset, it returns inHome below the home folder, or "" if inHome is empty.
func (c *cacheList) variable(name, inHome string) string {
	if value := os.Getenv(name); value != "" || inHome == "" {
		return c.path(value)
	}
	return under(c.home, inHome)
}

// path expands a leading ~. It returns "" for a relative path, whose meaning depends on where the tool runs.
func (c *cacheList) path(value string) string { return expand(value, c.home, "") }

func (c *cacheList) projectHas(name string) bool { return exists(under(c.workspace, name)) }

// readAssignments reads a file of name=value lines. A missing file has none.
func readAssignments(path string) map[string]string {
	data, _ := os.ReadFile(path)
	values := map[string]string{}
	for line := range strings.Lines(string(data)) {
		if name, value, ok := strings.Cut(line, "="); ok {
			values[strings.TrimSpace(name)] = os.ExpandEnv(strings.Trim(value, " \t\r\n\"'"))
		}
	}
	return values
}
