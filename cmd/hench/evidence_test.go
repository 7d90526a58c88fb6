package main

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"hench/internal/testkit/scripttest"
)

// evidenceAgent does a task by copying work/ID over the project, and running work/ID.sh.
// As a reviewer it refuses the work on tasks whose id starts with "cheat".
const evidenceAgent = `
if [ -n "$HENCH_REVIEW" ]; then
	cp $PROMPT $WORK/review
	case $HENCH_TASK_ID in
	cheat*) answer '{"success":true,"summary":"no","findings":[{"title":"bent","scenario":"it hides a fault","severity":"high","verdict":"must-fix"}]}' ;;
	*) answer '{"success":true,"summary":"yes","findings":[]}' ;;
	esac
else
	cp $PROMPT $WORK/brief
	edit() { sed "$1" $2 > $WORK/edited.$CALL && cat $WORK/edited.$CALL > $2; }
	[ ! -d $WORK/work/$HENCH_TASK_ID ] || cp -R $WORK/work/$HENCH_TASK_ID/. .
	[ ! -e $WORK/work/$HENCH_TASK_ID.sh ] || . $WORK/work/$HENCH_TASK_ID.sh
fi
`

// TestEvidence runs the stories in testdata/evidence, most of which start real test runners.
func TestEvidence(t *testing.T) {
	t.Parallel()
	goCache, err := exec.Command("go", "env", "GOCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	commands := scripttest.Commands()
	commands["evidence"] = checkEvidence
	testscript.Run(t, testscript.Params{
		Dir: "testdata/evidence",
		Setup: func(env *testscript.Env) error {
			if err := scripttest.SetUp(env); err != nil {
				return err
			}
			// A fresh home folder has no toolchain for rustup to run, and no standard library built for Go.
			env.Setenv("RUSTUP_HOME", cmp.Or(os.Getenv("RUSTUP_HOME"), filepath.Join(os.Getenv("HOME"), ".rustup")))
			env.Setenv("GOCACHE", strings.TrimSpace(string(goCache)))
			return os.WriteFile(filepath.Join(env.WorkDir, "agent.sh"), []byte(evidenceAgent), 0o666)
		},
		Cmds: commands,
	})
}

// checkEvidence is `evidence REGEXP [REVISION]`, which matches the whole of a commit's trailer. An empty one matches none.
func checkEvidence(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(ts.Exec("git", append([]string{"log", "-1", "--format=%(trailers:key=Hench-Evidence,valueonly)"}, args[1:]...)...))
	if got := strings.TrimSpace(ts.ReadFile("stdout")); !regexp.MustCompile("^(?:" + args[0] + ")$").MatchString(got) {
		ts.Fatalf("the evidence is %q, want %q", got, args[0])
	}
}
