//go:build unix

package sandbox_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"hench/internal/sandbox"
)

func wantInHome(t *testing.T, home string, spec sandbox.Spec, want string) {
	t.Helper()
	var got []string
	for _, path := range sandbox.Writable(spec) {
		if name, ok := strings.CutPrefix(path, home+"/"); ok {
			got = append(got, name)
		}
	}
	if !slices.Equal(got, strings.Fields(want)) {
		t.Errorf("got %s\nwant %s", got, want)
	}
}

func TestNoFolderIsMadeForAToolThatIsNotInstalled(t *testing.T) {
	home := newHome(t)
	wantInHome(t, home, sandbox.Spec{}, ".cache")
	if entries, _ := os.ReadDir(home); len(entries) != 1 {
		t.Errorf("the home folder holds %v", entries)
	}
}

func TestCachesOfInstalledToolsAreMade(t *testing.T) {
	wantInHome(t, newHome(t, "go", "npm", "pnpm", "cargo"), sandbox.Spec{}, `.cache
		.cargo/.global-cache .cargo/.package-cache .cargo/.package-cache-mutate .cargo/git .cargo/registry
		.config/go/telemetry .local/share/pnpm .local/state/pnpm .npm go/pkg`)
}

func TestMacOSHasItsOwnCaches(t *testing.T) {
	home := newHome(t, "go")
	write(t, home+"/Library/Application Support/go/env", "GOMODCACHE="+home+"/mod\n")
	write(t, home+"/folders/C/clang", "")
	t.Setenv("TMPDIR", home+"/folders/T/")
	writable := sandbox.Writable(sandbox.OnMacOS())
	for _, want := range []string{"Library/Caches", "Library/Application Support/go/telemetry", "mod", "folders/C"} {
		if !slices.Contains(writable, filepath.Join(home, want)) {
			t.Errorf("%s is not among %q", want, writable)
		}
	}
}

func TestDotNetsFeedsAreClosedOnceTheyExist(t *testing.T) {
	home := newHome(t, "dotnet")
	wantInHome(t, home, sandbox.Spec{}, ".aspnet .cache .dotnet .local/share/NuGet .nuget/NuGet .nuget/packages .templateengine")
	write(t, home+"/.nuget/NuGet/NuGet.Config", "")
	wantInHome(t, home, sandbox.Spec{}, ".aspnet .cache .dotnet .local/share/NuGet .nuget/packages .templateengine")
}

func TestToolsOwnSettingsAreHonoured(t *testing.T) {
	home := newHome(t, "go", "npm")
	write(t, home+"/.config/go/env", "GOPATH="+home+"/first:"+home+"/second\nGOCACHE="+home+"/overridden\nGOMODCACHE="+home+"/mod\n")
	write(t, home+"/.npmrc", "; cache=/no\ncache = ${HOME}/npm\n")
	for name, value := range map[string]string{"GOCACHE": "build", "XDG_CACHE_HOME": "xdg", "TMPDIR": "tmp"} {
		t.Setenv(name, filepath.Join(home, value))
	}
	wantInHome(t, home, sandbox.Spec{}, ".config/go/telemetry build first/pkg mod npm tmp xdg")
}

func TestTheUsersPythonIsOpenedOnlyOnRequest(t *testing.T) {
	home := newHome(t)
	for name, folder := range map[string]string{"VIRTUAL_ENV": "venv", "UV_PROJECT_ENVIRONMENT": "uv"} {
		write(t, filepath.Join(home, folder, "pyvenv.cfg"), "")
		t.Setenv(name, filepath.Join(home, folder))
	}
	wantInHome(t, home, sandbox.Spec{}, ".cache")
	wantInHome(t, home, sandbox.Spec{UsersPython: true}, ".cache uv venv")
}

func TestTheRunsOwnPaths(t *testing.T) {
	home := newHome(t)
	for _, name := range []string{"work/a", "git/worktrees/work/HEAD", ".agent.json", ".notes"} {
		write(t, filepath.Join(home, name), "")
	}
	wantInHome(t, home, sandbox.Spec{
		Workspace: home + "/work", GitDir: home + "/git/worktrees/work", CommonDir: home + "/git",
		AgentState: []string{home + "/.agent/", home + "/.agent.json", home + "/.missing.json"},
		Extra:      []string{"~/data", "../sibling", home + "/.notes", "~/.config", ""},
	}, ".agent .agent.json .cache .config .notes data git git/worktrees/work sibling work")
}

func TestNoVariableOpensUpTheHomeFolder(t *testing.T) {
	home := newHome(t, "go", "pnpm")
	link := filepath.Join(tempDir(t), "link")
	must(t, os.Symlink(home, link))
	write(t, home+"/.ssh/config", "")
	want := sandbox.Writable(sandbox.Spec{})
	for _, path := range []string{"", "/", ".", "~", home, home + "/", home + "/..", link, home + "/.config", home + "/.local", home + "/.local/bin", home + "/.ssh"} {
		for _, name := range []string{"TMPDIR", "GOCACHE", "VIRTUAL_ENV", "npm_config_store_dir"} {
			t.Setenv(name, path)
		}
		if got := sandbox.Writable(sandbox.Spec{AgentState: []string{path}, UsersPython: true}); !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", path, got, want)
		}
	}
}

func TestWithoutAHomeFolder(t *testing.T) {
	newHome(t, "go", "npm", "cargo")
	t.Setenv("HOME", "")
	got := sandbox.Writable(sandbox.Spec{Extra: []string{"~/data"}})
	got = slices.DeleteFunc(got, func(path string) bool { return path == "/usr/local/share/.cache/yarn" }) // the machine may have it
	if !slices.Equal(got, []string{"/tmp", "/var/tmp"}) {
		t.Errorf("got %q", got)
	}
}

func TestPnpmKeepsItsStoreOnAnotherFileSystem(t *testing.T) {
	home := newHome(t)
	write(t, home+"/near/pnpm-lock.yaml", "")
	if env := sandbox.Env(home + "/near"); strings.Contains(strings.Join(env, " "), "store_dir") {
		t.Errorf("on the home folder's file system, got %q", env)
	}

	far, err := os.MkdirTemp("/dev/shm", "hench")
	if err != nil {
		t.Skipf("there is no second file system: %v", err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(far) })
	write(t, far+"/pnpm-lock.yaml", "")
	if env := sandbox.Env(far); !slices.Contains(env, "npm_config_store_dir=/dev/shm/.pnpm-store") {
		t.Errorf("on another file system, got %q", env)
	}
	write(t, far+"/.npmrc", "store-dir=store\n")
	if env := sandbox.Env(far); strings.Contains(strings.Join(env, " "), "store_dir") {
		t.Errorf("with a store of the project's choice, got %q", env)
	}
}
