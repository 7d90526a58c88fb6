package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"

	"hench/internal/backlog/rex"
	"hench/internal/git"
	"hench/internal/journal"
	"hench/internal/settings"
)

// project is the place that a command works on.
type project struct {
	layout settings.Layout
	repo   *git.Repo // nil outside git
	// prefix is the project's folder from the repo's root: empty, or ending in a slash.
	prefix string
	noRepo error // why repo is nil
	// tasks names its backlog, from its root or absolutely. Empty leaves that to findStore.
	tasks string
	rex   atomic.Pointer[rex.Store] // once openRex has found one
}

// findProject finds the project at or above the folder in rest, which holds what
// is left of a command's arguments: nothing, or the trailing project folder.
func findProject(ctx context.Context, rest []string) (*project, error) {
	dir := "."
	if len(rest) > 0 {
		dir = rest[0]
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return nil, refusef("%q is not a folder\nThe last argument names the project's folder; put quotes around text with spaces.", dir)
	}
	dir, err := filepath.Abs(dir)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir) // as git reports it
	}
	if err != nil {
		return nil, err
	}

	repo, err := git.Open(ctx, dir)
	if errors.Is(err, git.ErrNoRepo) {
		return &project{layout: settings.LayoutAt(dir), noRepo: err}, nil
	}
	if err != nil {
		return nil, refuse(err)
	}
	p := &project{layout: settings.FindLayout(dir, repo.Root), repo: repo}
	if rel, err := filepath.Rel(repo.Root, p.layout.Root); err == nil && rel != "." {
		p.prefix = filepath.ToSlash(rel) + "/"
	}
	return p, nil
}

// clone returns a copy that may be changed, and that opens a store of its own.
func (p *project) clone() *project {
	return &project{layout: p.layout, repo: p.repo, prefix: p.prefix, noRepo: p.noRepo, tasks: p.tasks}
}

// at returns the same project, with the same backlog, in its folder in another checkout.
func (p *project) at(ctx context.Context, dir string) (*project, error) {
	repo, err := git.Open(ctx, dir)
	if err != nil {
		return nil, err
	}
	repo.Timeout = p.repo.Timeout
	return &project{layout: settings.LayoutAt(dir), repo: repo, prefix: p.prefix, tasks: p.tasks}, nil
}

// openProject finds the project, and puts right what a crash has left there.
func (a *app) openProject(ctx context.Context, rest []string) (*project, error) {
	p, err := findProject(ctx, rest)
	if err == nil {
		p, err = outOfSlot(ctx, p)
	}
	if err == nil {
		a.chooseTasks(p)
		a.recoverIfCrashed(ctx, p)
	}
	return p, err
}

// openRepoProject is openProject for the commands that cannot do without git.
func (a *app) openRepoProject(ctx context.Context, rest []string) (*project, error) {
	return needRepo(a.openProject(ctx, rest))
}

func needRepo(p *project, err error) (*project, error) {
	if err != nil || p.repo != nil {
		return p, err
	}
	cause := p.noRepo
	if gitErr, ok := errors.AsType[*git.Error](cause); ok {
		cause = gitErr
	}
	return nil, refusef("%s is not in a git repository (%v)\nChange to your project's folder, or run `git init` here.", p.layout.Root, cause)
}

// stateDir is where hench keeps what must outlive a `git clean`. It needs a repo.
func (p *project) stateDir() string { return filepath.Join(p.repo.CommonDir, "hench") }

// hideOwnFiles keeps hench's records and local settings out of `git status`,
// along with any further patterns, given from the project's root.
func (p *project) hideOwnFiles(patterns ...string) error {
	if p.repo == nil {
		return nil
	}
	patterns = append([]string{p.layout.Runs() + "/", p.layout.Local}, patterns...)
	for i, pattern := range patterns {
		if pattern[0] == '/' {
			pattern = pattern[1:]
		}
		patterns[i] = "/" + git.QuotePattern(p.prefix) + pattern
	}
	if err := p.repo.Exclude(patterns...); err != nil {
		return fmt.Errorf("hide hench's files from git: %w", err)
	}
	return nil
}

// loadSettings lays the project's settings files over s.
func (p *project) loadSettings(s *settings.Settings, warn func(string)) error {
	return s.Load(p.layout, func(name string) bool { return p.repo != nil && p.repo.Tracks(context.Background(), p.prefix+name) }, warn)
}

// records is the store of the repo's attempts. It needs a repo.
func (p *project) records() journal.Records {
	records := journal.RecordsIn(p.stateDir())
	records.LinkDir = p.layout.Abs(p.layout.Runs())
	return records
}

func (p *project) journalPath(run string) string {
	return filepath.Join(p.stateDir(), "journals", run+".jsonl")
}
