package scripttest

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// version1 is the commit of the release that wrote format version 1.
const version1 = "15cfd88"

// WithReleased builds a program as of version1. It returns a set-up that puts
// the program on PATH, with a 1 after its name. It skips the test in a clone
// that lacks the commit.
func WithReleased(t *testing.T, program string, setUp func(*testscript.Env) error) func(*testscript.Env) error {
	t.Helper()
	if exec.Command("git", "cat-file", "-e", version1+"^{commit}").Run() != nil {
		t.Skipf("this clone lacks the commit %s", version1)
	}
	source, bin := t.TempDir(), t.TempDir()
	const build = `git -C "$(git rev-parse --show-toplevel)" archive $0 | tar -x -C "$1" && cd "$1" && go build -o "$2/${3}1" ./cmd/$3`
	if out, err := exec.Command("sh", "-c", build, version1, source, bin, program).CombinedOutput(); err != nil {
		t.Fatalf("build %s at %s: %v\n%s", program, version1, err, out)
	}
	return func(env *testscript.Env) error {
		env.Setenv("PATH", bin+string(filepath.ListSeparator)+env.Getenv("PATH"))
		return setUp(env)
	}
}
