package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"hench/internal/app/agents"
	"hench/internal/app/exit"
	"hench/internal/core"
	"hench/internal/forge/remote"
	"hench/internal/forge/transport"
	"hench/internal/git"
	"hench/internal/shell"
)

// pushCheckTimeout bounds each question to the remote and its forge, so that a dead network cannot hold up a start for long.
const pushCheckTimeout = 30 * time.Second

// ErrPushUnchecked says that the remote gave no answer on whether it takes a push.
var ErrPushUnchecked = errors.New("a push could not be tried")

// checkPush refuses a run with --push whose branch the remote will not take. The branch need not exist yet.
func (s *Setup) checkPush(ctx context.Context, repo *git.Repo, branch git.Branch) error {
	if !s.State.Policy.Push {
		return nil
	}
	err := s.TryPush(ctx, repo, branch)
	if errors.Is(err, ErrPushUnchecked) && ctx.Err() == nil {
		s.Notices.Warn(err.Error())
		return nil
	}
	return exit.Refuse(err)
}

// checkPush checks the branch that will take the run's work.
// The branch of a new worktree has been checked already.
func (c *Checkout) checkPush(ctx context.Context, branch git.Branch) error {
	if w := c.setup.worktree; w != nil && w.base != "" {
		return nil
	}
	return c.setup.checkPush(ctx, c.results, branch)
}

// TryPush returns an error if the remote would refuse a checkout's HEAD as the given branch, as far as a dry run can tell.
// The error wraps ErrPushUnchecked if the remote could not be asked.
func (s *Setup) TryPush(ctx context.Context, repo *git.Repo, branch git.Branch) error {
	name, _, err := repo.RemoteOf(ctx, branch)
	if err != nil {
		return err
	}
	err = s.tryPushTo(ctx, repo, name, branch)
	if _, missing := repo.Resolve(ctx, branch.Ref()); err != nil && missing != nil {
		// Git names no remote for a branch that is yet to be made. With remote.pushDefault, it will be that of the current one.
		current, _ := repo.CurrentBranch(ctx)
		if other, _, _ := repo.RemoteOf(ctx, cmp.Or(current, "HEAD")); other != name {
			err = s.tryPushTo(ctx, repo, other, branch)
		}
	}
	return err
}

func (s *Setup) tryPushTo(ctx context.Context, repo *git.Repo, name string, branch git.Branch) error {
	address, err := repo.RemoteURL(ctx, name)
	if err != nil {
		return err
	} else if address == "" {
		return fmt.Errorf("--push needs a remote, and this repo has none named %s\nAdd one with `git remote add %[1]s URL`, or leave out --push.", name)
	}

	inEnglish := repo.WithEnv("LC_ALL=C").WithTimeoutAtMost(pushCheckTimeout)
	err = inEnglish.TryPush(ctx, name, "HEAD", branch.Ref())
	switch {
	case git.IsRejected(err):
		return fmt.Errorf("%s has commits on %s that you lack, so it would refuse --push\nTake them first with `%s`, or leave out --push.",
			name, branch, shell.Join("git", "pull", name, string(branch)))
	case isLastingRefusal(err):
		return fmt.Errorf("git cannot push to %s unattended: %w\nCheck the remote's URL, and set up a credential helper or an SSH key; or leave out --push.", name, s.Engine.Secrets.Error(err))
	case err != nil:
		return fmt.Errorf("%w, so the work may not reach %s: %w", ErrPushUnchecked, name, s.Engine.Secrets.Error(err))
	case !forgeRefusesPushes(ctx, address, branch):
		return nil
	}
	instead := "Give --pr in place of --push, or work on another branch."
	if s.Agents.Work != agents.Tasks {
		instead = "Work on another branch, or leave out --push."
	}
	return fmt.Errorf("the rules of %s refuse your pushes to %s\n%s", name, branch, instead)
}

// isLastingRefusal reports whether a push has failed for its login or its address.
// It reads git's English messages, since the exit code is the same as for an outage.
func isLastingRefusal(err error) bool {
	failure, ok := errors.AsType[*git.Error](err)
	return ok && slices.ContainsFunc([]string{
		"could not read Username", "could not read Password", "Authentication failed", "returned error: 401", "returned error: 403",
		"Permission denied (", "ERROR: Permission to", "marked as read only", "Host key verification failed",
		"' not found", "Repository not found", "does not appear to be a git repository",
	}, func(words string) bool { return strings.Contains(failure.Stderr, words) })
}

// forgeRefusesPushes reports whether the forge says that a branch's rules refuse pushes.
// It is false if the forge cannot be asked.
// The answer is for the token's account and the remote's fetch URL,
// so a user who pushes as another account or to another repo must run without the token.
func forgeRefusesPushes(ctx context.Context, address string, branch git.Branch) bool {
	ctx, cancel := context.WithTimeout(ctx, pushCheckTimeout)
	defer cancel()
	tokens := remote.ReadTokens(os.Environ())
	if !HasToken(ctx, tokens, address) {
		return false
	}
	place, err := remote.Identify(ctx, address)
	if err != nil {
		return false
	}
	forge, err := remote.Open(ctx, place, tokens, "", nil)
	if err != nil {
		return false
	}
	refuses, err := forge.RefusesPushes(ctx, string(branch))
	return refuses && err == nil
}

// HasToken reports whether there is a token for a remote's URL, of any kind of forge that it may be on. It makes no request.
func HasToken(ctx context.Context, tokens remote.Tokens, address string) bool {
	host := hostOf(address)
	serves := func(kind remote.Kind) bool {
		_, err := tokens.For(ctx, remote.Place{Kind: kind, Site: &url.URL{Scheme: "https", Host: host}})
		return err == nil
	}
	return host != "" && (!transport.HostedByGitHub(host) && serves(remote.Gitea) || serves(remote.GitHub))
}

// hostOf returns the host in a remote's URL or scp-style address, or "" for a remote on this machine.
func hostOf(address string) string {
	if before, _, hasColon := strings.Cut(address, ":"); !strings.Contains(address, "://") {
		if !hasColon || len(before) < 2 || strings.Contains(before, "/") { // one letter is a drive
			return ""
		}
		address = "ssh://" + before
	}
	parsed, err := url.Parse(address)
	switch {
	case err != nil:
		return ""
	case strings.HasPrefix(parsed.Scheme, "http"):
		return parsed.Host
	default:
		return parsed.Hostname()
	}
}

// isUnpushed reports whether a run has ended with work that has landed, and that --push has not got to the remote.
func isUnpushed(state core.State) bool { return state.Push.Failed || state.Push.Due }

// warnIfUnpushed says how to push what a run has not.
func (s *Setup) warnIfUnpushed(ctx context.Context, state core.State) {
	if !isUnpushed(state) {
		return
	}
	ctx = context.WithoutCancel(ctx)
	branch := s.Checkout.target.Branch()
	name, _, _ := s.Checkout.results.RemoteOf(ctx, branch) // after an error the name is origin
	s.Notices.Warn(fmt.Sprintf("work of this run has not reached %s; to push it: %s", name, shell.Join("git", "push", name, string(branch))))
}
