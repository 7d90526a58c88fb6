package sandbox

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"hench/internal/proc"
)

// Env holds the variables that make tools choose, when confined, what they would have chosen otherwise.
//
// Away from its home's file system, pnpm keeps its store in the highest folder that it can write to.
// Confined, it would take the workspace, and then refuse the packages that were installed before.
//
// Astro ends with an error where it cannot keep its telemetry's settings in the home folder.
func Env(workspace string) []string {
	env := []string{"ASTRO_TELEMETRY_DISABLED=1"}
	if store := newCacheList(workspace).distantPnpmStore(); store != "" {
		env = append(env, "npm_config_store_dir="+store, "pnpm_config_store_dir="+store)
	}
	return env
}

func (c *cacheList) addJavaScript() {
	c.add(proc.Installed("npm"), cmp.Or(c.npmSetting("cache"), under(c.home, ".npm")), c.npmSetting("logs-dir"))
	c.add(proc.Installed("corepack"), c.variable("COREPACK_HOME", ""))

	// Corepack and npx run these without installing them.
	pnpm := proc.Installed("pnpm") || c.projectHas("pnpm-lock.yaml")
	yarn := proc.Installed("yarn") || c.projectHas("yarn.lock")

	// pnpm takes the store in its home only if it can make a trial link beside it.
	c.add(pnpm, c.pnpmHome(), cmp.Or(c.pnpmSetting("store-dir"), c.distantPnpmStore()),
		cmp.Or(c.pnpmSetting("state-dir"), under(c.state, "pnpm")), c.pnpmSetting("cache-dir"))
	c.add(false, under(c.home, ".pnpm-store"))

	c.add(yarn, c.variable("YARN_CACHE_FOLDER", ""), c.variable("YARN_GLOBAL_FOLDER", ".yarn/berry"))
	if os.Getuid() == 0 {
		c.add(c.projectHas("yarn.lock"), "/usr/local/share/.cache/yarn") // where Yarn 1 keeps root's cache
	}
	bunCache := under(c.variable("BUN_INSTALL", ".bun"), "install/cache")
	c.add(proc.Installed("bun"), cmp.Or(c.variable("BUN_INSTALL_CACHE_DIR", ""), bunCache))
	c.add(proc.Installed("deno"), c.variable("DENO_DIR", ""))
	c.add(false, c.variable("PLAYWRIGHT_BROWSERS_PATH", ""), c.variable("CYPRESS_CACHE_FOLDER", ""))
}

func (c *cacheList) pnpmHome() string {
	return cmp.Or(c.variable("PNPM_HOME", ""), under(c.data, "pnpm"))
}

// distantPnpmStore is the store that pnpm would choose outside its home, if any.
func (c *cacheList) distantPnpmStore() (store string) {
	if !c.projectHas("pnpm-lock.yaml") || sameFileSystem(c.workspace, c.pnpmHome()) ||
		c.pnpmSetting("store-dir") != "" || readAssignments(under(c.workspace, ".npmrc"))["store-dir"] != "" {
		return ""
	}
	for dir := resolve(c.workspace); dir != filepath.Dir(dir); {
		dir = filepath.Dir(dir)
		if sameFileSystem(dir, c.workspace) && userCanWrite(dir) {
			store = filepath.Join(dir, ".pnpm-store")
		}
	}
	return store
}

func (c *cacheList) pnpmSetting(name string) string {
	return cmp.Or(c.path(npmVariable("pnpm", name)), c.npmSetting(name), c.path(readAssignments(under(c.config, "pnpm/rc"))[name]))
}

// npmSetting leaves out the project's .npmrc, with which an agent could widen the next run's sandbox.
func (c *cacheList) npmSetting(name string) string {
	npmrc := cmp.Or(c.path(npmVariable("npm", "userconfig")), under(c.home, ".npmrc"))
	return c.path(cmp.Or(npmVariable("npm", name), readAssignments(npmrc)[name]))
}

func npmVariable(tool, setting string) string {
	name := tool + "_config_" + strings.ReplaceAll(setting, "-", "_")
	return cmp.Or(os.Getenv(name), os.Getenv(strings.ToUpper(name)))
}
