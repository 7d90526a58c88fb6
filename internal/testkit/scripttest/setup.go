// Package scripttest is what the testscripts of hench's programs have in common.
package scripttest

import (
	"os"
	"path/filepath"

	"github.com/rogpeppe/go-internal/testscript"
)

// PromptExit is a GORACE option that keeps each process from sleeping for a
// second at its exit.
const PromptExit = "atexit_sleep_ms=0"

// GitConfig is that of a test's user.
const GitConfig = "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n"

// SetUp starts a script in $WORK/repo, with a home of its own.
func SetUp(env *testscript.Env) error {
	home := filepath.Join(env.WorkDir, "home")
	env.Cd = filepath.Join(env.WorkDir, "repo")
	env.Setenv("HOME", home)
	env.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	env.Setenv("GORACE", PromptExit)
	env.Setenv("GIT_CEILING_DIRECTORIES", filepath.Dir(env.WorkDir))
	for _, dir := range []string{home, env.Cd} {
		if err := os.MkdirAll(dir, 0o777); err != nil {
			return err
		}
	}
	return os.WriteFile(filepath.Join(home, ".gitconfig"), []byte(GitConfig), 0o666)
}
