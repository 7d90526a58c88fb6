// Package project finds the project that a command works on: its settings, its backlog,
// the files that its runs leave, and what a crash has left there.
package project

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"

	"hench/internal/app/console"
	"hench/internal/app/exit"
	"hench/internal/backlog/relay"
	"hench/internal/backlog/rex"
	"hench/internal/git"
	"hench/internal/settings"
)

// Project is the folder that a command works on, with its repo and its backlog.
type Project struct {
	Layout settings.Layout
	Repo   *git.Repo // nil outside git
	// Prefix is the project's folder from the repo's root: empty, or ending in a slash.
	Prefix string
	// Tasks names the backlog, by a path from the project's root or an absolute one. If it is empty, OpenBacklog chooses.
	Tasks string

	noRepo error                     // why Repo is nil
	rex    atomic.Pointer[rex.Store] // the Rex store, once openRex has found one

	run     *relay.Client           // set for a command of a run's agent
	filesIn string                  // the root of the copy that holds the backlog's files, if one does
	copied  atomic.Pointer[Project] // the same project, with its backlog in the latest such copy
}

// Find finds the project at or above a folder. It changes nothing.
func Find(ctx context.Context, dir string) (*Project, error) {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return nil, exit.Refusef("%q is not a folder\nThe last argument names the project's folder; put quotes around text with spaces.", dir)
	}
	dir, err := filepath.Abs(dir)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir) // git reports paths without links
	}
	if err != nil {
		return nil, fmt.Errorf("find the project's folder: %w", err)
	}

	repo, err := git.Open(ctx, dir)
	if errors.Is(err, git.ErrNoRepo) {
		return &Project{Layout: settings.LayoutAt(dir), noRepo: err}, nil
	}
	if err != nil {
		return nil, exit.Refuse(err)
	}
	p := &Project{Layout: settings.FindLayout(dir, repo.Root), Repo: repo}
	if rel, err := filepath.Rel(repo.Root, p.Layout.Root); err == nil && rel != "." {
		p.Prefix = filepath.ToSlash(rel) + "/"
	}
	return p, nil
}

// FindInRepo is Find for the commands that cannot do without git.
func FindInRepo(ctx context.Context, dir string) (*Project, error) {
	p, err := Find(ctx, dir)
	if err != nil {
		return nil, err
	}
	return p, p.RequireRepo()
}

// Open finds the project, chooses the backlog that tasks names if that is not empty, and recovers any run that has crashed there.
func Open(ctx context.Context, dir, tasks string, con *console.Console) (*Project, error) {
	p, err := Find(ctx, dir)
	if err != nil {
		return nil, err
	}
	p.ChooseTasks(tasks)
	if run := relay.FromEnv(); run != nil {
		return p.ofRun(ctx, run)
	}
	p.recoverIfCrashed(ctx, con)
	return p, nil
}

// RequireRepo refuses a project that is outside git.
func (p *Project) RequireRepo() error {
	if p.Repo != nil {
		return nil
	}
	cause := p.noRepo
	if gitErr, ok := errors.AsType[*git.Error](cause); ok {
		cause = gitErr
	}
	return exit.Refusef("%s is not in a git repository (%v)\nChange to your project's folder, or run `git init` here.", p.Layout.Root, cause)
}

// Clone returns a copy that may be changed, and that opens a store of its own.
func (p *Project) Clone() *Project {
	return &Project{Layout: p.Layout, Repo: p.Repo, Prefix: p.Prefix, noRepo: p.noRepo, Tasks: p.Tasks}
}

// In returns the same project in another checkout.
func (p *Project) In(repo *git.Repo) *Project {
	other := p.Clone()
	other.Repo = repo
	other.Layout.Root = filepath.Join(repo.Root, p.Prefix)
	return other
}
