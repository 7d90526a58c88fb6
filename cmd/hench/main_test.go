package main

import (
	"fmt"
	"os/exec"
	"runtime/debug"
	"slices"
	"testing"

	"hench/internal/proc"
	"hench/internal/testkit/programs"
	"hench/internal/testkit/scripttest"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) { programs.Main(m) }

// TestScripts runs each story in testdata/script. A story starts in $WORK/repo, which holds
// its files from repo/ and is not yet a repository; `newrepo` makes it one and commits them.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:   "testdata/script",
		Setup: scripttest.SetUp,
		Condition: func(name string) (bool, error) {
			switch name {
			case "mounts":
				return exec.Command("unshare", "-rm", "true").Run() == nil, nil
			case "pidns":
				return exec.Command("unshare", "-rpf", "--mount-proc", "true").Run() == nil, nil
			case "signalscope":
				return proc.CanConfineSignals(), nil
			case "race":
				info, _ := debug.ReadBuildInfo()
				return slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}), nil
			default:
				return false, fmt.Errorf("unknown condition %q", name)
			}
		},
		Cmds: scripttest.Commands(),
	})
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}
