//go:build unix

package main

import (
	"errors"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"hench/internal/testkit/fakegithub"
	"hench/internal/testkit/forgetest"
)

// TestForgeScripts runs the stories in testdata/forge on the fake GitHub. They have the commands forgetest.Command and refusePulls too.
func TestForgeScripts(t *testing.T) {
	t.Parallel()
	params := stories(t, "testdata/forge")
	params.Cmds["forge"] = forgetest.Command
	params.Cmds["refusepulls"] = refusePulls
	setUp := params.Setup
	params.Setup = func(env *testscript.Env) error {
		forgetest.Kind{TokenVariable: "GH_TOKEN", NewSite: func(t testing.TB) forgetest.Site {
			site := fakegithub.New(t)
			env.Values[siteKey{}] = site
			return site
		}}.SetUp(env)
		return setUp(env)
	}
	testscript.Run(t, params)
}

type siteKey struct{}

// refusepulls has the forge open no pull request until `forge outage off`, while git and the rest of it work.
func refusePulls(ts *testscript.TestScript, _ bool, _ []string) {
	site, started := ts.Value(siteKey{}).(forgetest.Site)
	if !started {
		ts.Check(errors.New("forge start must come first"))
	}
	site.Intercept(func(method, path string) forgetest.Fault {
		if method == "POST" && strings.HasSuffix(path, "/pulls") {
			return forgetest.Outage
		}
		return forgetest.NoFault
	})
}
