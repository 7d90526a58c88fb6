package forge

import (
	"context"
	"fmt"
	"os"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"hench/internal/forge"
	"hench/internal/forge/remote"
	"hench/internal/testkit/fakegithub"
	"hench/internal/testkit/forgetest"
	"hench/internal/testkit/giteaserver"
	"hench/internal/testkit/scripttest"
)

// TestForgeScripts runs each story in testdata on the fake GitHub and on a real Gitea, which the conditions [github] and [gitea] tell apart.
// A story starts as those of TestScripts do, and has the commands forgetest.Command and openPull too.
func TestForgeScripts(t *testing.T) {
	kinds := map[string]forgetest.Kind{
		"github": {TokenVariable: "GH_TOKEN", NewSite: func(t testing.TB) forgetest.Site { return fakegithub.New(t) }},
		"gitea":  {TokenVariable: "GITEA_TOKEN", NewSite: func(t testing.TB) forgetest.Site { return giteaserver.NewSite(t) }},
	}
	for name, kind := range kinds {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			commands := scripttest.Commands()
			commands["forge"] = forgetest.Command
			commands["openpull"] = openPull
			testscript.Run(t, testscript.Params{
				Dir:  "testdata",
				Cmds: commands,
				Setup: func(env *testscript.Env) error {
					kind.SetUp(env)
					return scripttest.SetUp(env)
				},
				Condition: func(condition string) (bool, error) {
					if condition == "thorough" {
						return os.Getenv("HENCH_TEST_THOROUGH") == "1", nil
					}
					if _, known := kinds[condition]; !known {
						return false, fmt.Errorf("unknown condition %q", condition)
					}
					return condition == name, nil
				},
			})
		})
	}
}

// openpull BRANCH BODY opens a pull request for main, with the URL and the token that hench would go by.
func openPull(ts *testscript.TestScript, negated bool, args []string) {
	if len(args) != 2 {
		ts.Fatalf("usage: openpull BRANCH BODY")
	}
	ctx := context.Background()
	var environ []string
	for _, name := range remote.TokenVariables() {
		environ = append(environ, name+"="+ts.Getenv(name))
	}
	place, err := remote.Identify(ctx, ts.Getenv("FORGE_URL"))
	ts.Check(err)
	repo, err := remote.Open(ctx, place, remote.ReadTokens(environ), "", nil)
	ts.Check(err)
	_, err = repo.CreatePull(ctx, forge.NewPull{Text: forge.Text{Title: "Do " + args[0], Body: args[1]}, Branch: args[0], Base: "main"})
	if (err != nil) != negated {
		ts.Fatalf("the error is %v", err)
	}
	if negated {
		fmt.Fprintln(ts.Stderr(), err)
	}
}
