package forgetest

import (
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"hench/internal/proc"
)

// Clone is a local repo whose remote, origin, is a site's. It pushes as Developer.
type Clone struct {
	t   testing.TB
	dir string
	env []string
}

// NewClone makes a repo with one commit on main, which it has yet to push.
func NewClone(t testing.TB, site Site) *Clone {
	t.Helper()
	credentials := base64.StdEncoding.EncodeToString([]byte(string(Developer) + ":" + site.Options(Developer).Token))
	c := &Clone{t: t, dir: t.TempDir(), env: []string{"GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_TERMINAL_PROMPT=0"}}
	config := [][2]string{
		{"user.name", "Test"}, {"user.email", "test@example.com"},
		{"remote.origin.url", site.CloneURL()}, {"http.proxy", ""}, {"http.extraHeader", "Authorization: Basic " + credentials},
	}
	c.env = append(c.env, fmt.Sprint("GIT_CONFIG_COUNT=", len(config)))
	for i, entry := range config {
		c.env = append(c.env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, entry[0]), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", i, entry[1]))
	}
	c.Git("init", "--quiet", "--initial-branch=main")
	c.Git("commit", "--quiet", "--allow-empty", "--message=Start the project")
	return c
}

// Commit points a branch at a new commit on top of parent, which writes one file. It returns the commit.
func (c *Clone) Commit(branch, parent, file, content string) string {
	c.t.Helper()
	c.Git("checkout", "--quiet", "-B", branch, parent)
	path := filepath.Join(c.dir, file)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		c.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
		c.t.Fatal(err)
	}
	c.Git("add", file)
	c.Git("commit", "--quiet", "--message=Write "+file)
	return c.Git("rev-parse", "HEAD")
}

// Git returns the output of a command that must succeed.
func (c *Clone) Git(args ...string) string {
	c.t.Helper()
	output, err := c.TryGit(args...)
	if err != nil {
		c.t.Fatal(err)
	}
	return output
}

// TryGit returns the output of a command that may fail.
func (c *Clone) TryGit(args ...string) (string, error) {
	var stdout, stderr strings.Builder
	err := proc.Direct{}.Run(c.t.Context(), proc.Command{
		Args: append([]string{"git"}, args...), Dir: c.dir, Env: c.env, Unset: []string{"GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE"},
		Stdout: &stdout, Stderr: &stderr, Timeout: 5 * time.Minute,
	})
	if err != nil {
		return "", fmt.Errorf("git %s: %w\n%s", strings.Join(args, " "), err, &stderr)
	}
	return strings.TrimSpace(stdout.String()), nil
}
