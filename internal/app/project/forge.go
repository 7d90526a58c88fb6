package project

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"hench/internal/atomicfile"
	"hench/internal/backlog"
	"hench/internal/backlog/issues"
	"hench/internal/backlog/taskfile"
	"hench/internal/core"
	"hench/internal/engine"
	"hench/internal/forge"
	"hench/internal/forge/remote"
	"hench/internal/git"
	"hench/internal/journal"
	"hench/internal/proc"
	"hench/internal/pulls"
	"hench/internal/secret"
	"hench/internal/settings"
)

// Forge is the project's repo on the forge of its remote.
type Forge struct {
	forge.Forge
	Access forge.Access
	Place  remote.Place
	// Remote is the remote's name, and URL its address.
	Remote, URL string
	// Repo is the user's checkout, for the commands that reach the remote. A credential helper may need the token.
	Repo    *git.Repo
	Secrets []string
}

// Credentials are the forges' tokens, which no agent, gate or hook may get.
type Credentials struct {
	tokens  remote.Tokens
	env     []string // the variables that held them
	secrets []string
}

// DeclaredOnly returns the credentials for a command that makes no pull requests. See [remote.Tokens.DeclaredOnly].
func (c Credentials) DeclaredOnly() Credentials {
	c.tokens = c.tokens.DeclaredOnly()
	return c
}

// TakeCredentials takes the tokens out of the environment. Call it once, before any agent, gate, hook or keeper is started.
func TakeCredentials() Credentials {
	const shortest = 8 // a shorter value is no token, and may be part of anything
	c := Credentials{tokens: remote.ReadTokens(os.Environ())}
	for _, name := range remote.TokenVariables() {
		if token := strings.TrimSpace(os.Getenv(name)); len(token) >= shortest {
			c.secrets = append(c.secrets, token)
		}
	}
	c.env = proc.Withhold(remote.TokenVariables(), c.secrets)
	return c
}

// FindForge tells which forge is behind the remote that the checkout's branch is pushed to.
// It uses no token, so the Forge that it returns is not open.
func (p *Project) FindForge(ctx context.Context, c Credentials) (*Forge, error) {
	if err := p.RequireRepo(); err != nil {
		return nil, err
	}
	f := &Forge{Repo: p.Repo.WithEnv(c.env...), Secrets: slices.Clone(c.secrets)}
	branch, err := p.Repo.CurrentBranch(ctx)
	if err == nil {
		f.Remote, _, err = p.Repo.RemoteOf(ctx, cmp.Or(branch, "HEAD"))
	}
	if err == nil {
		f.URL, err = f.Repo.RemoteURL(ctx, f.Remote)
	}
	if err != nil {
		return nil, err
	} else if f.URL == "" {
		return nil, fmt.Errorf("this repo has no remote named %s, so there is no forge\nAdd one: git remote add %[1]s URL", f.Remote)
	}
	if address, err := url.Parse(f.URL); err == nil && address.User != nil {
		password, _ := address.User.Password()
		f.Secrets = append(f.Secrets, secret.Among(password)...)
		address.User = nil
		f.URL = address.String()
	}

	if f.Place, err = remote.Identify(ctx, f.URL); err != nil {
		return nil, err
	}
	return f, nil
}

// OpenForge finds the project's forge, and opens it with the token. It calls tell when it waits for the forge's rate limit.
func (p *Project) OpenForge(ctx context.Context, c Credentials, tell func(string)) (*Forge, error) {
	f, err := p.FindForge(ctx, c)
	if err != nil {
		return nil, err
	}
	if token, err := c.tokens.For(ctx, f.Place); err == nil { // the token may come from gh; remote.Open reports a missing one
		f.Secrets = append(f.Secrets, secret.Among(token)...)
	}
	onWait := func(until time.Time) {
		tell("hench waits for the forge's rate limit until " + until.Local().Format(time.TimeOnly))
	}
	if f.Forge, err = remote.Open(ctx, f.Place, c.tokens, filepath.Join(p.StateDir(), "forge"), onWait); err != nil {
		return nil, err
	}
	if f.Access, err = f.Forge.Access(ctx); err != nil {
		return nil, fmt.Errorf("open %s/%s at %s: %w%s", f.Place.Owner, f.Place.Name, f.Place.Site, err, tokenAdvice(err))
	}
	return f, nil
}

func tokenAdvice(err error) string {
	if errors.Is(err, forge.ErrDenied) || errors.Is(err, forge.ErrNotFound) {
		return "\nCheck that the token is valid, and is for this repo."
	}
	return ""
}

// CheckRights makes sure that a run could push its branches and open their pull requests.
func (f *Forge) CheckRights(ctx context.Context, withIssues bool) error {
	switch {
	case len(f.Access.Lacks) > 0:
		return fmt.Errorf("the token for %s lacks: %s\nUse one that can write the repo's code, pull requests and issues.", f.Access.URL, strings.Join(f.Access.Lacks, ", "))
	case withIssues && !f.Access.HasIssues:
		return fmt.Errorf("%s has its issues switched off\nSwitch them on, or give --pr with a backlog of files.", f.Access.URL)
	}
	if err := f.Repo.TryPush(ctx, f.Remote, "HEAD", git.Branch(pulls.BranchPrefix+rand.Text()).Ref()); err != nil {
		return fmt.Errorf("git cannot push to %s unattended: %w\nGit pushes with your own credentials. Set up an SSH key, or a credential helper such as `git config credential.helper store` and push once by hand.", f.Remote, err)
	}
	return nil
}

// Pulls returns the manager of a backlog's pull requests. The caller fills in the fields that belong to its run, and starts the manager.
func (p *Project) Pulls(f *Forge, store backlog.Store, set *settings.Settings) *pulls.Manager {
	const shortestInterval, longestWait = 100 * time.Millisecond, time.Hour
	home, _ := os.UserHomeDir() // with no home folder, there is no such path to hide
	m := &pulls.Manager{
		Repo: f.Repo, Remote: f.Remote, Forge: f.Forge, Access: f.Access, Trust: &forge.Trust{Tracker: f.Forge, Listed: set.Trusted},
		Backlog: p.Prefix, Clock: engine.SystemClock{}, Secrets: secret.NewRedactor(f.Secrets...),
		Folders: pulls.Folders{Checkout: p.Repo.Root, Others: []string{home, os.TempDir()}},
		Options: pulls.Options{
			BaseBranch: git.Branch(f.Access.DefaultBranch), Interval: max(set.LookInterval, shortestInterval), Patience: min(set.WaitBudget, longestWait),
		},
	}
	switch store := store.(type) {
	case *issues.Store:
		m.Issues = store
	case *taskfile.Store:
		m.Backlog += store.Name()
	}
	return m
}

// LookAtForge updates what a backlog knows of its issues and its pull requests. It changes nothing on the forge.
func (p *Project) LookAtForge(ctx context.Context, b *backlog.Backlog, set *settings.Settings, tell func(string)) error {
	f, err := p.OpenForge(ctx, TakeCredentials(), tell)
	if err != nil {
		return err
	}
	source, err := backlog.NewSource(b, backlog.Options{DryRun: true, PullRequests: true, MaxAttempts: set.MaxAttempts})
	if err != nil {
		return err
	}
	m := p.Pulls(f, b.Store, set)
	m.Run = rand.Text()
	m.ReadOnly = true
	m.Tell = func(journal.Event) {}
	m.Tasks = func(_ context.Context, _ core.ItemID, use func(*backlog.Source) error) error { return use(source) }
	m.Start()
	return m.Secrets.Error(m.Look(ctx))
}

// CheckoutID returns an id that tells this checkout from any other, even from a copy of it.
func (p *Project) CheckoutID() (string, error) {
	path := filepath.Join(p.Repo.GitDir, "hench", "checkout-id")
	random, err := os.ReadFile(path)
	if len(random) == 0 {
		random = []byte(rand.Text())
		if err = os.MkdirAll(filepath.Dir(path), 0o777); err == nil {
			err = atomicfile.Write(path, random, 0o666)
		}
	}
	if err != nil {
		return "", fmt.Errorf("give the checkout an id: %w", err)
	}
	host, _ := os.Hostname() // the random part and the path are enough without the host's name
	sum := sha256.Sum256(fmt.Appendf(random, " %s %s", host, p.Repo.GitDir))
	return fmt.Sprintf("%x", sum[:8]), nil
}
