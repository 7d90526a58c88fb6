package sandbox

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"hench/internal/proc"
)

// Env returns the variables that make confined tools behave as they would unconfined.
//
// For a project outside the home folder's file system, pnpm keeps its store in the highest folder that it can write to.
// Confined, it would pick the slot, and then refuse the packages that were installed before. npm warns that it
// does not know the variable that prevents this; a user can avoid that by setting store-dir.
//
// Astro fails where it cannot save its telemetry settings in the home folder.
func Env(workspace string) []string {
	env := []string{"ASTRO_TELEMETRY_DISABLED=1"}
	if store := newCacheList(workspace).pnpmStoreOutsideHome(); store != "" {
		env = append(env, "npm_config_store_dir="+store, "pnpm_config_store_dir="+store)
	}
	return env
}

func (c *cacheList) addJavaScript() {
	c.add(proc.Installed("npm"), cmp.Or(c.npmSetting("cache"), under(c.home, ".npm")), c.npmSetting("logs-dir"))
	c.add(proc.Installed("corepack"), c.variable("COREPACK_HOME", ""))

	// A lockfile counts too, since Corepack and npx can run a package manager that is not installed.
	pnpm := proc.Installed("pnpm") || c.projectHas("pnpm-lock.yaml")
	yarn := proc.Installed("yarn") || c.projectHas("yarn.lock")

	// pnpm uses the store in its home only if it can make a trial link beside it, so all of that home is writable.
	c.add(pnpm, c.pnpmHome(), cmp.Or(c.pnpmSetting("store-dir"), c.pnpmStoreOutsideHome()),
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

// pnpmStoreOutsideHome returns the store that pnpm would choose outside its home, or "".
func (c *cacheList) pnpmStoreOutsideHome() (store string) {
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

// npmSetting returns a path from npm's variables or the user's .npmrc.
// It ignores the project's .npmrc, with which an agent could widen the next run's sandbox.
func (c *cacheList) npmSetting(name string) string {
	npmrc := cmp.Or(c.path(npmVariable("npm", "userconfig")), under(c.home, ".npmrc"))
	return c.path(cmp.Or(npmVariable("npm", name), readAssignments(npmrc)[name]))
}

func npmVariable(tool, setting string) string {
	name := tool + "_config_" + strings.ReplaceAll(setting, "-", "_")
	return cmp.Or(os.Getenv(name), os.Getenv(strings.ToUpper(name)))
}
