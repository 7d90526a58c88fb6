package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"testing"

	"hench/internal/goal"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){
		"hench":  program(goal.Hench),
		"gnhf":   program(goal.Gnhf),
		"claude": standInAgent,
	})
}

// TestScripts runs each story in testdata/script. A story starts in $WORK/repo, which holds
// its files from repo/ and is not yet a repository; `newrepo` makes it one and commits them.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:   "testdata/script",
		Setup: setUp,
		Condition: func(name string) (bool, error) {
			switch name {
			case "mounts":
				return exec.Command("unshare", "-rm", "true").Run() == nil, nil
			case "race":
				info, _ := debug.ReadBuildInfo()
				return slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}), nil
			default:
				return false, fmt.Errorf("unknown condition %q", name)
			}
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"newrepo":   newRepo,
			"backlog":   writeBacklog,
			"signal":    sendSignal,
			"gone":      awaitGone,
			"released":  awaitRelease,
			"clean":     checkClean,
			"subjects":  checkSubjects,
			"calls":     checkCalls,
			"exits":     exits,
			"json":      checkJSON,
			"setenvout": setEnvFromStdout,
			"await":     await,
		},
	})
}

// promptExit spares each process the second that the race detector would sleep at its end.
const promptExit = "atexit_sleep_ms=0"

const gitConfig = "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n"

func setUp(env *testscript.Env) error {
	home := filepath.Join(env.WorkDir, "home")
	env.Cd = filepath.Join(env.WorkDir, "repo")
	env.Setenv("HOME", home)
	env.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	env.Setenv("GORACE", promptExit)
	env.Setenv("GIT_CEILING_DIRECTORIES", filepath.Dir(env.WorkDir))
	for _, dir := range []string{home, env.Cd} {
		if err := os.MkdirAll(dir, 0o777); err != nil {
			return err
		}
	}
	return os.WriteFile(filepath.Join(home, ".gitconfig"), []byte(gitConfig), 0o666)
}
