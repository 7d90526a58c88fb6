// Package agenttest runs real agent CLIs in tests, where they can reach
// neither the network nor the developer's accounts.
//
// HENCH_TEST_AGENTS names the folder that holds the CLIs; PATH is never searched.
// A test that cannot run is skipped, unless HENCH_TEST_REQUIRE_AGENTS makes it fail:
// "1" does so for claude and codex, and "all" for every CLI.
package agenttest

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
)

const (
	agentsVar   = "HENCH_TEST_AGENTS"
	requireVar  = "HENCH_TEST_REQUIRE_AGENTS"
	isolatedVar = "HENCH_TEST_ISOLATED"
)

// Isolate runs the test again in a network namespace that has only loopback.
// It returns true there. In the first process it takes over the outcome and returns false:
//
//	if !agenttest.Isolate(t, "claude") {
//		return
//	}
//
// The second process inherits only PATH, on which cli comes first,
// and gets a scratch HOME and the KEY=value pairs of env.
func Isolate(t *testing.T, cli string, env ...string) bool {
	t.Helper()
	if os.Getenv(isolatedVar) != "" {
		if err := enterNamespace(); err != nil {
			t.Fatal(err)
		}
		return true
	}

	agents, err := agentsFolder(cli)
	if err != nil {
		unavailable(t, cli, err)
	}
	unshare, err := unshareCommand(t)
	if err != nil {
		unavailable(t, cli, err)
	}
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}

	only := "^" + strings.ReplaceAll(regexp.QuoteMeta(t.Name()), "/", "$/^") + "$"
	unshare = append(unshare, self, "-test.v", "-test.run="+only)
	if deadline, ok := t.Deadline(); ok {
		// The inner process times out first, since its stack shows what hung.
		unshare = append(unshare, "-test.timeout="+(time.Until(deadline)*9/10).String())
	}
	cmd := exec.CommandContext(t.Context(), unshare[0], unshare[1:]...)
	cmd.Env = append([]string{
		isolatedVar + "=1",
		agentsVar + "=" + agents,
		"PATH=" + agents + string(os.PathListSeparator) + os.Getenv("PATH"),
		"HOME=" + t.TempDir(),
	}, env...)
	output, err := cmd.CombinedOutput()
	switch {
	case err == nil && bytes.Contains(output, []byte("--- PASS: "+t.Name()+" ")):
		t.Logf("in the namespace:\n%s", output)
	case err == nil:
		unavailable(t, cli, fmt.Errorf("the test did not run in the namespace:\n%s", output))
	default:
		t.Fatalf("in the namespace: %v\n%s", err, output)
	}
	return false
}

// Path returns the program of a CLI, for a test that Isolate has let through.
func Path(t testing.TB, cli string) string {
	t.Helper()
	mustBeIsolated(t)
	return filepath.Join(os.Getenv(agentsVar), cli)
}

func mustBeIsolated(t testing.TB) {
	t.Helper()
	if os.Getenv(isolatedVar) == "" {
		t.Fatal("a test that uses a real agent must call agenttest.Isolate first")
	}
}

func agentsFolder(cli string) (string, error) {
	folder := os.Getenv(agentsVar)
	if !filepath.IsAbs(folder) {
		return "", fmt.Errorf("needs the real %s: set %s to the absolute path of a folder that holds it", cli, agentsVar)
	}
	if _, err := exec.LookPath(filepath.Join(folder, cli)); err != nil {
		return "", fmt.Errorf("needs the real %s in %s: %w", cli, agentsVar, err)
	}
	return folder, nil
}

func unshareCommand(t *testing.T) ([]string, error) {
	flags := "-n"
	if os.Geteuid() != 0 {
		flags = "-rn"
	}
	if output, err := exec.CommandContext(t.Context(), "unshare", flags, "true").CombinedOutput(); err != nil {
		return nil, fmt.Errorf("needs a network namespace: unshare %s: %w: %s", flags, err, output)
	}
	return []string{"unshare", flags}, nil
}

func unavailable(t *testing.T, cli string, reason error) {
	t.Helper()
	if required := os.Getenv(requireVar); required == "all" || (required == "1" && (cli == "claude" || cli == "codex")) {
		t.Fatal(reason)
	}
	t.Skip(reason)
}
