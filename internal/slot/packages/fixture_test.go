//go:build unix

package packages_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"hench/internal/slot/packages"
)

type files map[string]string

// fixture is a checkout and one slot, with a private home and a folder of stand-in programs first on PATH.
type fixture struct {
	*testing.T
	top, user, slot string
	tracked         files
	opts            packages.Options
	checkout        *packages.Checkout
	installer       *packages.Installer
	notes           packages.Notes
	commands        []string // what the last install ran, as "folder: command"
}

func newFixture(t *testing.T, tracked files) *fixture {
	top, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	f := &fixture{T: t, top: top, user: top + "/code/team/app", tracked: tracked}
	f.opts.Checkout = f.user
	f.opts.Store = top + "/store"
	for _, name := range []string{"VIRTUAL_ENV", "CONDA_PREFIX", "PYTHONPATH", "PYTHONUSERBASE", "PYTHONNOUSERSITE", "PYENV_VERSION",
		"GOWORK", "CARGO_HOME", "CARGO_TARGET_DIR", "UV_PROJECT_ENVIRONMENT"} {
		t.Setenv(name, "")
	}
	must(t, os.MkdirAll(top+"/programs", 0o755))
	for _, name := range []string{"sh", "mkdir", "cp", "rm", "cat"} {
		program, err := exec.LookPath(name)
		must(t, err)
		must(t, os.Symlink(program, top+"/programs/"+name))
	}
	t.Setenv("HOME", top+"/home")
	t.Setenv("PATH", top+"/programs")
	f.write(f.user, tracked)
	f.newSlot("1")
	return f
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newSlot makes a slot with the tracked files, and turns to it. Its path has a space, as a home folder's may.
func (f *fixture) newSlot(number string) {
	f.slot = filepath.Join(f.top, "the slots", number, "app")
	f.write(f.slot, f.tracked)
	if f.checkout != nil {
		f.open()
	}
}

// write makes files below root. Contents that start with "-> " make a link.
func (f *fixture) write(root string, contents files) {
	f.Helper()
	must(f.T, os.MkdirAll(root, 0o755))
	for name, text := range contents {
		file := filepath.Join(root, name)
		must(f.T, os.MkdirAll(filepath.Dir(file), 0o755))
		if target, ok := strings.CutPrefix(text, "-> "); ok {
			must(f.T, os.Symlink(target, file))
			continue
		}
		mode := os.FileMode(0o644)
		if strings.HasPrefix(text, "#!") {
			mode = 0o755
		}
		must(f.T, os.WriteFile(file, []byte(text), mode))
	}
}

func (f *fixture) program(name, script string) {
	f.write(f.top+"/programs", files{name: "#!/bin/sh\n" + script + "\n"})
}

// start begins a run, in a checkout where these paths are ignored.
func (f *fixture) start(ignored ...string) {
	f.Helper()
	f.opts.Ignored = ignored
	var err error
	f.checkout, err = packages.Survey(f.opts)
	must(f.T, err)
	f.open()
}

func (f *fixture) open() {
	f.Helper()
	var err error
	f.installer, err = f.checkout.Open(f.slot, f.stateFile())
	must(f.T, err)
}

func (f *fixture) stateFile() string { return filepath.Join(filepath.Dir(f.slot), "packages.json") }

func (f *fixture) shell(dir, command string) (string, error) {
	cmd := exec.Command("/bin/sh", "-c", command)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), f.installer.Env()...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%s: %w\n%s", command, err, out)
	}
	return strings.TrimSpace(string(out)), err
}

func (f *fixture) tryInstall(changed ...string) (bool, error) {
	f.commands = nil
	return f.installer.Install(f.Context(), changed, f.notes, func(_ context.Context, dir, command string) error {
		rel, _ := filepath.Rel(f.slot, dir)
		f.commands = append(f.commands, rel+": "+command)
		_, err := f.shell(dir, command)
		return err
	})
}

func (f *fixture) install(changed ...string) {
	f.Helper()
	_, err := f.tryInstall(changed...)
	must(f.T, err)
}

// wantCommands checks that the last install ran one command for each text, which holds it.
func (f *fixture) wantCommands(texts ...string) {
	f.Helper()
	if !slices.EqualFunc(f.commands, texts, strings.Contains) {
		f.Fatalf("ran %q, want %q", f.commands, texts)
	}
}

// wantIdle checks that an install finds nothing to do, and leaves the state file alone.
func (f *fixture) wantIdle() {
	f.Helper()
	before, _ := os.Stat(f.stateFile())
	ran, err := f.tryInstall()
	after, _ := os.Stat(f.stateFile())
	if rewritten := after != nil && !os.SameFile(before, after); ran || err != nil || rewritten || len(f.commands) > 0 {
		f.Fatalf("ran = %v, err = %v, state rewritten = %v, commands = %q; want nothing done", ran, err, rewritten, f.commands)
	}
}

// wantFile checks a path from the slot. An empty text stands for a missing file.
func (f *fixture) wantFile(name, want string) {
	f.Helper()
	if data, _ := os.ReadFile(f.slot + "/" + name); string(data) != want {
		f.Fatalf("%s holds %q, want %q", name, data, want)
	}
}

// wantOutput runs a command in the slot, as a gate.
func (f *fixture) wantOutput(command, want string) {
	f.Helper()
	got, err := f.shell(f.slot, f.installer.Rewrite(command))
	must(f.T, err)
	if got != want {
		f.Fatalf("%s printed %q, want %q", command, got, want)
	}
}
