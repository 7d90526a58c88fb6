//go:build unix

package packages_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"testing"

	"hench/internal/slot/packages"
)

const (
	needsOne = `{"dependencies": {"one": "^1.0.0"}}`
	needsTwo = `{"dependencies": {"one": "^1.0.0", "two": "^1.0.0"}}`

	// installsManifest stands in for a manager, and notes which manifest it installed.
	installsManifest = "mkdir -p node_modules && cp package.json node_modules/installed"
)

// npmProject has a lockfile, and packages in the checkout.
func npmProject(t *testing.T) *fixture {
	f := newFixture(t, files{"package.json": needsOne, "package-lock.json": "{}"})
	f.write(f.user, files{"node_modules/one/package.json": `{"version": "1.2.0"}`, "node_modules/one/index.js": "theirs"})
	f.program("npm", installsManifest)
	return f
}

func TestCopiesPackagesWithNoManager(t *testing.T) {
	f := newFixture(t, files{"web/package.json": needsOne, "web/package-lock.json": "{}", "lib/code": "slot"})
	f.write(f.top, files{"global/linked": "-> " + f.user + "/lib", "global/other/code": "outside"})
	f.write(f.user, files{"lib/code": "user"})
	f.write(f.user+"/web/node_modules", files{
		"one/cli": "#!/bin/sh\necho ran", ".bin/one": "-> ../one/cli", ".cache/built": "stale",
		"relative": "-> ../../lib", "absolute": "-> " + f.user + "/lib",
		"linked": "-> ../../../../../global/linked", "other": "-> ../../../../../global/other",
	})
	f.start("web/node_modules/")
	f.install()

	f.wantCommands()
	f.wantOutput("web/node_modules/.bin/one", "ran")
	for _, link := range []string{"relative", "absolute", "linked"} {
		f.wantFile("web/node_modules/"+link+"/code", "slot")
	}
	f.wantFile("web/node_modules/other/code", "outside")
	f.wantFile("web/node_modules/.cache/built", "")

	f.write(f.slot, files{"web/node_modules/.cache/built": "by a gate"})
	f.wantIdle()
	f.start("web/node_modules/")
	f.wantIdle()
}

func TestFollowsTheManifestsBothWays(t *testing.T) {
	f := npmProject(t)
	f.start("node_modules/")
	f.install()
	f.wantCommands()

	f.write(f.slot, files{"package.json": `{"scripts": {"test": "true"}, "dependencies": {"one": "^1.0.0"}}`})
	f.wantIdle()

	f.write(f.slot, files{"package.json": needsTwo})
	f.install()
	f.wantCommands(".: npm ci")
	f.wantFile("node_modules/installed", needsTwo)
	f.wantIdle()

	f.write(f.slot, files{"package.json": needsOne})
	f.install()
	f.wantCommands()
	f.wantFile("node_modules/installed", "")
	f.wantFile("node_modules/one/index.js", "theirs")
}

func TestKeepsWhatALandedTaskAdded(t *testing.T) {
	landings := map[string]files{
		"a dependency": {"package.json": needsTwo},
		"a version":    {"package.json": `{"dependencies": {"one": "^2.0.0"}}`},
		"the lockfile": {"package-lock.json": `{"packages": {"node_modules/one": {"version": "1.3.0"}}}`},
	}
	for name, landed := range landings {
		t.Run(name, func(t *testing.T) {
			f := npmProject(t)
			f.write(f.user, files{"node_modules/.package-lock.json": `{"packages": {"node_modules/one": {"version": "1.2.0"}}}`})
			f.start("node_modules/")
			f.write(f.slot, landed)
			f.write(f.user, landed)
			f.install()
			f.wantCommands("npm ci")

			f.start("node_modules/")
			f.wantIdle()
			f.newSlot("2")
			f.write(f.slot, landed)
			f.install()
			f.wantCommands("npm ci")
		})
	}
}

func TestNoticesThatTheUserReinstalled(t *testing.T) {
	f := npmProject(t)
	f.start("node_modules/")
	f.install()
	f.write(f.user, files{"node_modules/extra/index.js": "new"})
	f.start("node_modules/")
	f.install()
	f.wantFile("node_modules/extra/index.js", "new")
}

func TestUndoesUndeclaredChanges(t *testing.T) {
	f := npmProject(t)
	many := files{"z/lib/deep.js": "theirs"}
	for n := range 2100 {
		many[fmt.Sprint("many/", n)] = ""
	}
	f.write(f.user+"/node_modules", many)
	f.start("node_modules/")
	f.install()

	f.write(f.slot, files{"node_modules/extra/index.js": "unsaved", "node_modules/.prisma/client": "generated"})
	f.install()
	f.wantFile("node_modules/extra/index.js", "")
	f.wantFile("node_modules/.prisma/client", "generated")

	f.write(f.slot, files{"node_modules/z/lib/deep.js": "patched by an agent"})
	f.installer.Recheck()
	f.install()
	f.wantFile("node_modules/z/lib/deep.js", "theirs")
}

func TestPackagesThatNameTheCheckout(t *testing.T) {
	f := npmProject(t)
	f.write(f.user, files{"node_modules/one/path": f.user + "/src"})
	f.start("node_modules/")
	f.install()
	f.wantCommands("npm ci")
	f.wantFile("node_modules/one/path", "")

	// Offline, the user's packages stand in until the next run.
	f.program("npm", "exit 1")
	f.newSlot("2")
	f.install()
	f.wantFile("node_modules/one/path", f.slot+"/src")
	f.wantIdle()
	f.program("npm", installsManifest)
	f.start("node_modules/")
	f.install()
	f.wantCommands("npm ci")
}

func TestFailedInstallIsTriedAgain(t *testing.T) {
	f := npmProject(t)
	f.program("npm", "exit 7")
	f.start("node_modules/")
	f.install()
	f.write(f.slot, files{"package.json": needsTwo})
	for range 2 {
		_, err := f.tryInstall()
		if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != 7 {
			t.Fatalf("err = %v, want the command's", err)
		}
	}
	f.write(f.slot, files{"package.json": needsOne})
	f.install()
	f.wantFile("node_modules/one/index.js", "theirs")
}

func TestWorkspaceIsInstalledAsAWhole(t *testing.T) {
	f := newFixture(t, files{
		"package.json": "{}", "pnpm-lock.yaml": "lock", "pnpm-workspace.yaml": "packages: ['packages/**']",
		"packages/a/package.json": "{}",
	})
	f.write(f.user, files{"node_modules/.pnpm/lock.yaml": "lock", "packages/a/node_modules/one/index.js": "theirs"})
	f.program("pnpm", installsManifest)
	f.start("node_modules/", "packages/a/node_modules/")
	f.install()
	f.wantCommands(".: pnpm install")
	f.wantIdle()

	f.write(f.slot, files{"packages/group/b/package.json": needsOne})
	f.install()
	f.wantCommands("--frozen-lockfile")
}

func TestNoLockfile(t *testing.T) {
	for name, lockfile := range map[string]files{"absent": nil, "ignored": {"package-lock.json": "{}"}} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, files{"package.json": needsOne})
			f.write(f.user, files{"node_modules/one/index.js": "theirs"})
			f.write(f.user, lockfile)
			f.write(f.slot, lockfile)
			f.program("npm", installsManifest)
			f.start("node_modules/", "package-lock.json")
			f.install()
			f.wantCommands()

			f.write(f.slot, files{"package.json": needsTwo})
			f.install()
			f.wantCommands("npm install --no-package-lock")
			f.wantFile("node_modules/one/index.js", "theirs")
		})
	}
}

func TestLockfileChoosesTheManager(t *testing.T) {
	for want, tracked := range map[string]files{
		"yarn install --frozen-lockfile": {"yarn.lock": "", "package-lock.json": ""},
		"yarn install --immutable":       {"yarn.lock": "", ".yarnrc.yml": ""},
		"bun install --frozen-lockfile":  {"bun.lockb": ""},
		"npm ci":                         {"npm-shrinkwrap.json": ""},
		"uv sync --frozen":               {"uv.lock": ""},
		"poetry install":                 {"poetry.lock": ""},
		"pdm sync":                       {"pdm.lock": ""},
		"pipenv sync --dev":              {"Pipfile.lock": ""},
		"bundle install":                 {"Gemfile.lock": ""},
		"composer install":               {"composer.lock": ""},
		"mix deps.get":                   {"mix.lock": ""},
	} {
		t.Run(want, func(t *testing.T) {
			tracked["service/main"] = ""
			f := newFixture(t, tracked)
			f.opts.Project = "service/"
			var program string
			_, err := fmt.Sscan(want, &program)
			must(t, err)
			f.program(program, "true")
			f.start()
			f.install()
			f.wantCommands(".: " + want)
			f.wantIdle()
		})
	}
}

func TestInstallsOnlyWhereTheUserDidOrALockfileIsNew(t *testing.T) {
	f := newFixture(t, files{"docs/package.json": needsOne, "docs/package-lock.json": "{}", "Gemfile.lock": "bundle is missing"})
	f.program("npm", installsManifest)
	f.start()
	f.install("docs/package-lock.json")
	f.wantCommands()

	added := files{"web/package.json": needsOne, "web/package-lock.json": "{}", "testdata/package-lock.json": "{}"}
	f.write(f.slot, added)
	f.install("web/package-lock.json", "testdata/package-lock.json")
	f.wantCommands("web: npm ci")

	f.write(f.user, added)
	f.newSlot("2")
	f.write(f.slot, added)
	f.install()
	f.wantCommands("web: npm ci")
	f.start()
	f.wantIdle()

	must(t, os.Remove(f.slot+"/web/package-lock.json"))
	f.install("web/package-lock.json")
	f.wantFile("web/node_modules/installed", "")
}

func TestCopiesOtherLanguagesPackages(t *testing.T) {
	f := newFixture(t, files{
		"php/composer.json": "{}", "php/composer.lock": `{"packages": [{"name": "a/b", "version": "1"}]}`,
		"ruby/Gemfile": "", "ruby/Gemfile.lock": "", "elixir/mix.exs": "", "elixir/mix.lock": "",
	})
	f.write(f.user, files{
		"php/vendor/composer/installed.json": `{"packages": [{"name": "a/b", "version": "1"}]}`, "php/vendor/a/b/code": "php",
		"ruby/vendor/bundle/gem": "ruby", "elixir/deps/plug/code": "elixir", "other/deps/built": "output",
	})
	f.program("composer", "exit 1")
	f.program("bundle", "true")
	f.start("php/vendor/", "ruby/vendor/", "elixir/deps/", "other/deps/")
	f.install()
	f.wantCommands("ruby: bundle install")
	f.wantFile("php/vendor/a/b/code", "php")
	f.wantFile("ruby/vendor/bundle/gem", "ruby")
	f.wantFile("elixir/deps/plug/code", "elixir")

	for dir, want := range map[string]bool{"php/vendor/": true, "ruby/vendor/bundle": true, "elixir/deps": true, "other/deps": false, "php": false} {
		if got := packages.IsFolder(f.user, dir); got != want {
			t.Errorf("IsFolder(%q) = %v", dir, got)
		}
	}
}

func TestSetupReplacesTheInstalls(t *testing.T) {
	f := npmProject(t)
	f.opts.Setup = new("echo ready")
	f.start("node_modules/")
	f.install()
	f.wantCommands(".: echo ready")
	f.wantFile("node_modules/one/index.js", "")
	f.start("node_modules/")
	f.wantIdle()

	f.write(f.slot, files{"package-lock.json": "changed"})
	f.install()
	f.wantCommands("echo ready")

	f.installer.Invalidate()
	f.start("node_modules/")
	f.install()
	f.wantCommands("echo ready")

	f.opts.Setup = new("")
	f.start("node_modules/")
	f.wantIdle()
}

func TestLeavesTheUsersPackagesAlone(t *testing.T) {
	t.Run("a link in the slot leads to them", func(t *testing.T) {
		f := newFixture(t, files{"README": ""})
		f.write(f.user, files{"web/package.json": "{}", "web/node_modules/one": "theirs"})
		f.write(f.slot, files{"web": "-> " + f.user + "/web"})
		f.start("web/node_modules/")
		if _, err := f.tryInstall(); err == nil {
			t.Error("installed through the link")
		}
		f.wantFile("web/node_modules/one", "theirs")
	})
	t.Run("the checkout is the slot", func(t *testing.T) {
		f := npmProject(t)
		f.slot = f.user
		f.start("node_modules/")
		f.wantIdle()
		f.wantFile("node_modules/one/index.js", "theirs")
	})
	t.Run("they are committed", func(t *testing.T) {
		f := newFixture(t, files{"package.json": "{}", "package-lock.json": "{}", "node_modules/one": "tracked"})
		f.program("npm", installsManifest)
		f.start()
		f.wantIdle()
		f.wantFile("node_modules/one", "tracked")
	})
}

func TestInstallScriptsFollowACopy(t *testing.T) {
	f := newFixture(t, files{
		"package.json":   `{"workspaces": ["*"], "scripts": {"postinstall": "x"}}`,
		"a/package.json": `{"name": "a", "devDependencies": {"b": "*"}, "scripts": {"prepare": "x"}}`,
		"b/package.json": `{"name": "b", "scripts": {"prepare": "x"}}`,
	})
	f.program("npm", "exit 1") // the gate judges what a failure leaves
	f.write(f.user, files{"node_modules/b": "-> ../b"})
	f.start("node_modules/")
	scripts := []string{"b: npm run prepare", "a: npm run prepare", ".: npm run postinstall"}
	f.install()
	f.wantCommands(scripts...)
	f.wantIdle()

	// A failure is tried again on other sources, and a success only when asked.
	f.write(f.top+"/programs", files{"npm": "#!/bin/sh\n"})
	f.install("a/index.ts")
	f.wantCommands(scripts...)
	f.install("a/index.ts")
	f.wantCommands()
	f.installer.RerunScripts()
	f.install()
	f.wantCommands(scripts...)
	f.start("node_modules/")
	f.wantIdle()
}
