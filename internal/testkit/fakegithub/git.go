package fakegithub

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/cgi"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"hench/internal/testkit/forgetest"
)

// Ruleset has one rule for one branch.
type Ruleset struct {
	Branch string
	Rule   string // its type, such as pull_request or deletion
	Bypass []forgetest.Person
}

// updateHook refuses each ref that PROTECTED lists. With --atomic, that refuses the whole push.
const updateHook = `#!/bin/sh
case " $PROTECTED " in *" $1 "*)
	echo "error: GH006: Protected branch update failed for $1." >&2
	exit 1
esac
`

func (s *Site) initRepo() error {
	if _, err := s.git("", "init", "--bare", "--template=", "--initial-branch="+defaultBranch); err != nil {
		return err
	}
	if err := os.Mkdir(filepath.Join(s.gitDir, "hooks"), 0o700); err != nil {
		return err
	}
	// A process that another goroutine forks while the hook is open for writing would keep it from being run.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return os.WriteFile(filepath.Join(s.gitDir, "hooks", "update"), []byte(updateHook), 0o700)
}

// gitEnv keeps the user's own settings out.
func gitEnv() []string {
	return []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull,
		"GIT_AUTHOR_NAME=GitHub", "GIT_AUTHOR_EMAIL=noreply@example.com", "GIT_COMMITTER_NAME=GitHub", "GIT_COMMITTER_EMAIL=noreply@example.com"}
}

func (s *Site) git(input string, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.Command("git", args...)
	cmd.Dir = s.gitDir
	cmd.Env = gitEnv()
	cmd.Stdin = strings.NewReader(input)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("git %s: %w: %s%s", args[0], err, out, &stderr)
	}
	return strings.TrimSuffix(string(out), "\n"), nil
}

// holds reports whether other is an ancestor of commit.
func (s *Site) holds(commit, other string) bool {
	_, err := s.git("", "merge-base", "--is-ancestor", other, commit)
	return err == nil
}

func (s *Site) readBranches() error {
	refs, err := s.git("", "for-each-ref", "--format=%(refname:lstrip=2) %(objectname)", "refs/heads")
	s.branches = map[string]string{}
	for line := range strings.Lines(refs) {
		name, commit, _ := strings.Cut(strings.TrimSpace(line), " ")
		s.branches[name] = commit
	}
	return err
}

// Protect adds a classic protection, which binds admins too.
func (s *Site) Protect(branch string, checks ...string) error {
	defer s.lock()()
	s.protections[branch] = checks
	return nil
}

// AddRuleset adds a ruleset. Only the rules pull_request and update refuse
// pushes, and no rule blocks a merge.
func (s *Site) AddRuleset(ruleset Ruleset) {
	defer s.lock()()
	s.rulesets = append(s.rulesets, ruleset)
}

func (s *Site) protectedRefs(as forgetest.Person) []string {
	var refs []string
	for branch := range s.protections {
		refs = append(refs, "refs/heads/"+branch)
	}
	for _, ruleset := range s.rulesets {
		if (ruleset.Rule == "pull_request" || ruleset.Rule == "update") && !slices.Contains(ruleset.Bypass, as) {
			refs = append(refs, "refs/heads/"+ruleset.Branch)
		}
	}
	return refs
}

func (s *Site) serveGit(w http.ResponseWriter, req *http.Request) {
	as := caller(req)
	pushes := strings.HasSuffix(req.URL.Path, "/git-receive-pack")
	if pushes || req.URL.Query().Get("service") == "git-receive-pack" {
		if as == "" {
			w.Header().Set("WWW-Authenticate", `Basic realm="GitHub"`)
			http.Error(w, "Invalid username or token.", http.StatusUnauthorized)
			return
		} else if !canWrite(as) {
			http.Error(w, fmt.Sprintf("Permission to %s.git denied to %s.", fullName, as), http.StatusForbidden)
			return
		}
	}
	// CGI takes no body in chunks, which is how git sends a large one.
	body, err := io.ReadAll(req.Body)
	if err != nil {
		return // The client has gone.
	}
	req = req.Clone(req.Context())
	req.Body = io.NopCloser(bytes.NewReader(body))
	req.ContentLength = int64(len(body))
	req.TransferEncoding = nil

	program, _ := exec.LookPath("git") // The same git has made the repo.
	defer s.lock()()
	backend := cgi.Handler{
		Path: program,
		Args: []string{"-c", "receive.hideRefs=refs/pull", "-c", "receive.autogc=false", "-c", "uploadpack.allowAnySHA1InWant=true", "-c", "uploadpack.allowFilter=true", "http-backend"},
		Root: "/" + fullName + ".git",
		Dir:  s.gitDir,
		Env: append(gitEnv(), "GIT_PROJECT_ROOT="+s.gitDir, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER="+string(as),
			"PROTECTED="+strings.Join(s.protectedRefs(as), " ")),
		Stderr: io.Discard,
	}
	// Traffic holds the reply back, so a push has had all its effects when it ends.
	backend.ServeHTTP(w, req)
	if pushes {
		if err := s.sync(as); err != nil {
			s.t.Errorf("follow a push: %v", err)
		}
	}
}
