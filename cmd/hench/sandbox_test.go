package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"hench/internal/proc"
	"hench/internal/testkit/scripttest"
)

// TestSandbox runs the stories in testdata/sandbox. They cannot be with the others,
// whose $WORK is in the temporary folder, where the sandbox allows everything.
func TestSandbox(t *testing.T) {
	if !proc.CanConfine() {
		t.Skip(proc.ErrCannotConfine)
	}
	root, err := os.MkdirTemp("/var/tmp", "hench-test")
	if err != nil {
		t.Skipf("there is no folder outside the sandbox to test in: %v", err)
	}
	t.Cleanup(func() {
		if err := os.RemoveAll(root); err != nil {
			t.Error(err)
		}
	})
	t.Parallel()

	testscript.Run(t, testscript.Params{
		Dir:         "testdata/sandbox",
		WorkdirRoot: root,
		Setup: func(env *testscript.Env) error {
			// A fresh home folder has no toolchain for rustup to run.
			env.Setenv("RUSTUP_HOME", cmp.Or(os.Getenv("RUSTUP_HOME"), filepath.Join(os.Getenv("HOME"), ".rustup")))
			// The stand-in agent's notes must go where it can write.
			return errors.Join(scripttest.SetUp(env), os.Symlink(env.Getenv("TMPDIR"), filepath.Join(env.WorkDir, "calls")))
		},
		Condition: func(name string) (bool, error) {
			if name != "venv" {
				return false, fmt.Errorf("unknown condition %q", name)
			}
			return exec.Command("python3", "-c", "import ensurepip, venv").Run() == nil, nil
		},
		Cmds: scripttest.Commands(),
	})
}
