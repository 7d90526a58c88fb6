package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"hench/internal/app/agents"
	"hench/internal/app/console"
	"hench/internal/app/exit"
	"hench/internal/app/project"
	"hench/internal/backlog"
	"hench/internal/engine"
	"hench/internal/git"
	"hench/internal/goal"
	"hench/internal/proc"
	"hench/internal/settings"
	"hench/internal/workspace"
)

// ErrDetached refuses a checkout that is on no branch.
var ErrDetached = errors.New("HEAD is detached, so commits would be on no branch\nCheck one out, or make one: git switch -c NAME")

// ErrNoRollback refuses --no-rollback for a run that does not work in the user's checkout.
var ErrNoRollback = errors.New("--no-rollback leaves failed work in your checkout, and a parallel run does not work there\nLeave out one of the two; failed work is always on the shelf.")

// Checkout is a run's hold on the place where it works: the engine's lease, workspace and pool.
type Checkout struct {
	env      Env
	project  *project.Project
	settings *settings.Settings
	agents   *agents.Set
	notices  *Notices
	engine   *engine.Run
}

// Acquire takes the checkout, and puts right what a crash has left there.
func (c *Checkout) Acquire(ctx context.Context) (err error) {
	console.SurviveHangups()
	proc.AllowForWaits()
	if c.engine.Lease, err = engine.Acquire(c.project.Repo, c.agents.Writable()); err != nil {
		return exit.Refuse(err)
	}
	c.engine.Records = c.project.Records()
	if c.env.Names != goal.Hench {
		c.engine.Records.LinkDir = ""
	}
	return exit.Refuse(c.project.Recover(ctx, c.engine.Lease, c.notices.Tell))
}

// Release ends the agents' servers and gives up the checkout. It may be called again.
func (c *Checkout) Release() {
	c.agents.Close(c.env.Console.Warn)
	if c.engine.Lease != nil {
		if err := c.engine.Lease.Close(); err != nil {
			c.env.Console.Warn(err.Error())
		}
		c.engine.Lease = nil
	}
}

// Open scans the checkout, in which the source keeps files at the given paths,
// and refuses one that holds changes of the user's, unless the run works elsewhere.
func (c *Checkout) Open(ctx context.Context, sourcePaths []string) (err error) {
	p := c.project
	if err := p.HideOwnFiles(p.Layout.Hench + "/"); err != nil {
		return exit.Refuse(err)
	}
	if c.engine.Workspace, err = workspace.Open(ctx, p.Repo, workspaceOptions(p, c.env.Names, sourcePaths)); err != nil {
		return exit.Refuse(err)
	}
	if err := c.engine.Workspace.RequireClean(); err != nil && !Parallel(c.agents) {
		return exit.Refuse(err)
	}
	return nil
}

func workspaceOptions(p *project.Project, names goal.Names, sourcePaths []string) workspace.Options {
	opts := workspace.Options{Source: sourcePaths, Own: []string{p.Prefix + p.Layout.Hench, p.Prefix + p.GoalRuns(names)}}
	for _, name := range p.Layout.Files() {
		opts.Settings = append(opts.Settings, p.Prefix+name)
	}
	if sourcePaths == nil { // a backlog that this run does not use need not be committed either
		opts.Settings = append(opts.Settings, p.Prefix+p.Layout.Rex)
	}
	return opts
}

// RequireBranch refuses an open checkout whose HEAD is detached.
func (c *Checkout) RequireBranch() error {
	if branch, _ := c.head(); branch == "" {
		return exit.Refuse(ErrDetached)
	}
	return nil
}

// head is the run's branch and its tip. Both are empty until Open.
func (c *Checkout) head() (git.Branch, git.Hash) {
	if c.engine.Workspace == nil {
		return "", ""
	}
	return c.engine.Workspace.Branch(), c.engine.Workspace.Tip()
}

func (c *Checkout) startBranch(ctx context.Context, branch git.Branch) error {
	return c.engine.Workspace.StartBranch(ctx, branch)
}

func (c *Checkout) backUp(ctx context.Context) error { return c.engine.Workspace.BackUp(ctx) }

// Parallel reports whether a run with these agents works in several worktrees of this machine.
func Parallel(set *agents.Set) bool { return set.Settings.Parallel > 1 && set.Work != agents.Goal }

// CheckPool refuses a parallel run that could not work.
func CheckPool(ctx context.Context, p *project.Project, set *settings.Settings) error {
	if err := p.Repo.CheckMergeTrees(ctx); err != nil {
		return err
	}
	if !set.Rollback {
		return ErrNoRollback
	}
	dir := p.SlotsDir()
	if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		return fmt.Errorf("%s is where a parallel run keeps its worktrees, and it is not empty\nMove or remove it.", dir)
	}
	return nil
}

// openPool has the run work in worktrees, and land through the queue.
func (c *Checkout) openPool(ctx context.Context, source *backlog.Source) error {
	set, p := c.settings, c.project
	if err := CheckPool(ctx, p, set); err != nil {
		return err
	}
	if c.engine.Workspace.RequireClean() != nil {
		c.notices.Tell("your uncommitted changes stay in your checkout; agents and gates do not see them")
	}

	// An agent's `hench task` writes to the run's backlog, not to its worktree's copy.
	var shared []string
	for _, path := range source.Paths() {
		shared = append(shared, filepath.Join(p.Repo.Root, path))
	}
	writable := c.agents.WritableIn(shared...)
	c.engine.Pool = &engine.Pool{
		Dir: p.SlotsDir(), Slots: set.Parallel, Setup: set.WorktreeSetup, Copy: set.WorktreeCopy, Writable: writable,
		Rehome: func(dir string) error {
			moved := p.Clone()
			moved.Layout.Root = dir
			b, err := moved.OpenBacklog(project.ReadBacklog)
			if err == nil {
				source.MoveTo(b.Store)
			}
			return err
		},
	}
	return nil
}

// OpenForWorker readies a fleet's worker to work in worktrees under dir, and returns the project's folder in the one at tip.
// If opened is true, the caller closes the engine's desk, even after an error.
func (c *Checkout) OpenForWorker(ctx context.Context, dir string, tip git.Hash, sourcePaths []string) (target string, opened bool, err error) {
	p := c.project
	c.engine.Pool = &engine.Pool{Dir: dir, Setup: c.settings.WorktreeSetup, Copy: c.settings.WorktreeCopy, Writable: c.agents.WritableIn()}
	if c.engine.Workspace, err = workspace.Open(ctx, p.Repo, workspaceOptions(p, c.env.Names, sourcePaths)); err != nil {
		return "", false, err
	}
	if err := cmp.Or(c.engine.Prepare(ctx, p.Repo), p.HideOwnFiles(p.Layout.Hench+"/")); err != nil {
		return "", false, err
	}
	target, err = c.engine.OpenDesk(ctx, tip)
	return target, true, err
}

// ErrNoCommit refuses a repo that has no commit.
var ErrNoCommit = workspace.ErrNoCommit

// Inspection is what a run would find in a checkout.
type Inspection struct {
	Branch git.Branch // empty if HEAD is detached
	Dirty  error      // refuses the user's uncommitted changes; nil with none
}

// Inspect looks at a project's checkout through repo, and leaves no trace.
func Inspect(ctx context.Context, p *project.Project, repo *git.Repo, sourcePaths []string) (Inspection, error) {
	w, err := scanUntouched(ctx, repo, workspaceOptions(p, goal.Hench, sourcePaths))
	if err != nil {
		return Inspection{}, err
	}
	return Inspection{Branch: w.Branch(), Dirty: w.RequireClean()}, nil
}
