//go:build unix

package packages_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"hench/internal/slot/packages"
)

func TestEnvMapsPathsThatTheSlotHas(t *testing.T) {
	f := newFixture(t, files{"src/code": ""})
	f.write(f.user, files{"tools/lint": "", "node_modules/.bin/jest": ""})
	t.Setenv("SEARCH", f.user+"/src:"+f.user+"/tools:"+f.user+"/node_modules/.bin:"+f.user+"-old/src")
	t.Setenv("DATABASE", "sqlite://"+f.user+"/new.db?mode=rwc")
	t.Setenv("FLAGS", "-I"+f.user+"/src /mnt"+f.user)
	t.Setenv("HENCH_CHECKOUT", f.user)
	f.start("node_modules/", "tools/")

	want := []string{
		"DATABASE=sqlite://" + f.slot + "/new.db?mode=rwc",
		"FLAGS=-I" + f.slot + "/src /mnt" + f.user,
		"SEARCH=" + f.slot + "/src:" + f.user + "/tools:" + f.slot + "/node_modules/.bin:" + f.user + "-old/src",
	}
	if got := f.installer.Env(); !slices.Equal(got, want) {
		t.Errorf("Env() = %q, want %q", got, want)
	}
}

func TestEachSlotHasItsOwnCargoOutput(t *testing.T) {
	for name, share := range map[string]func(*fixture){
		"variable": func(f *fixture) { f.Setenv("CARGO_TARGET_DIR", f.top+"/target") },
		"settings": func(f *fixture) {
			f.write(f.top, files{"home/.cargo/config.toml": "[build]\ntarget-dir = '" + f.top + "/target'"})
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, nil)
			share(f)
			f.start()
			dir, err := f.shell(f.slot, "echo $CARGO_TARGET_DIR")
			must(t, err)
			if filepath.Dir(dir) != packages.PrivateDir(f.stateFile()) {
				t.Errorf("CARGO_TARGET_DIR = %q, want it in %q", dir, packages.PrivateDir(f.stateFile()))
			}
		})
	}
}

func TestRewrite(t *testing.T) {
	f := newFixture(t, files{"code": "slot "})
	f.write(f.user, files{"code": "user "})
	f.write(f.user+"2", files{"code": "neighbour"})
	f.start()
	command := strings.ReplaceAll(`cd ROOT && cat code ROOT/code "ROOT/code" 'ROOT/code' ROOT2/code`, "ROOT", f.user)
	f.wantOutput(command, "slot slot slot slot neighbour")
}

func TestSiblings(t *testing.T) {
	f := newFixture(t, files{"go.mod": "replace a => ../../shared\nreplace b => ../../team/app"})
	parent := filepath.Dir(f.user)
	f.write(parent, files{
		"lib/code": "lib", "gone/code": "gone", ".git/HEAD": "outer", "alias": "-> app", "packages.json": "theirs",
		"../shared/code": "shared", "../unnamed/code": "unnamed",
	})
	f.start()
	f.wantFile("../lib/code", "lib")
	f.wantFile("../../shared/code", "shared")
	for _, name := range []string{"../.git/HEAD", "../alias/go.mod", "../packages.json", "../../team/app/go.mod", "../../unnamed/code"} {
		f.wantFile(name, "")
	}

	must(t, os.RemoveAll(parent+"/gone"))
	f.open()
	if _, err := os.Lstat(f.slot + "/../gone"); err == nil {
		t.Error("the link to a removed sibling is still there")
	}
}

func TestOnlyNamedSiblingsOfAGeneralFolder(t *testing.T) {
	for name, crowd := range map[string]func(f *fixture, parent string){
		"home": func(f *fixture, parent string) { f.Setenv("HOME", parent) },
		"full": func(f *fixture, parent string) {
			for n := range 300 {
				f.write(parent, files{fmt.Sprint(n): ""})
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, files{"core/Cargo.toml": `lib = { path = "../../lib/core" }`})
			parent := filepath.Dir(f.user)
			f.write(parent, files{"lib/code": "lib", "private/code": "private"})
			crowd(f, parent)
			f.start()
			f.wantFile("../lib/code", "lib")
			f.wantFile("../private/code", "")
		})
	}
}

func TestGoWorkAboveTheCheckout(t *testing.T) {
	goProgram, err := exec.LookPath("go")
	if err != nil {
		t.Skip("go is not on PATH")
	}
	for _, chosen := range []bool{false, true} {
		t.Run(fmt.Sprint("GOWORK set: ", chosen), func(t *testing.T) {
			f := newFixture(t, files{"go.mod": "module app\ngo 1.21\n"})
			f.write(f.top+"/code", files{"go.work": "go 1.21\nuse (\n\t./team/app\n\tlib\n)\n", "lib/go.mod": "module lib\ngo 1.21\n"})
			if chosen {
				t.Setenv("GOWORK", f.top+"/code/go.work")
			}
			// With telemetry on, go leaves a process that writes in the home folder.
			t.Setenv("TEST_TELEMETRY_DIR", f.top+"/telemetry")
			f.write(f.top, files{"telemetry/mode": "off"})
			f.start()
			f.wantOutput(goProgram+" list -m -f {{.Dir}}", f.slot+"\n"+f.top+"/code/lib")
		})
	}
}
