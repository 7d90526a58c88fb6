package project

import (
	"context"
	"path/filepath"

	"hench/internal/app/exit"
	"hench/internal/backlog"
	"hench/internal/backlog/relay"
	"hench/internal/deliver"
	"hench/internal/git"
	"hench/internal/goal"
	"hench/internal/slot"
)

// BacklogCopy returns the copy in which a run keeps the backlog while it cannot trust the files in the checkout.
func (p *Project) BacklogCopy() *deliver.Copy {
	return deliver.CopyIn(p.Repo, filepath.Join(p.Repo.GitDir, "hench", "backlog-copy"))
}

// WithBacklogIn returns the project with the backlog's files in the checkout or the copy at root.
// The claims and the attempts stay those of the project's own checkout.
func (p *Project) WithBacklogIn(root string) *Project {
	if root == p.Repo.Root {
		return p
	}
	if known := p.copied.Load(); known != nil && known.filesIn == root {
		return known
	}
	other := p.Clone()
	other.filesIn = root
	other.Layout.Root = filepath.Join(root, p.Prefix)
	if rel, err := filepath.Rel(p.Repo.Root, p.Tasks); err == nil && filepath.IsLocal(rel) {
		other.Tasks = filepath.Join(root, rel)
	}
	p.copied.Store(other)
	return other
}

// withCurrentBacklog returns the project with the files that are its backlog now.
// While the checkout is lent to a run, those are in the run's copy, since an agent may have edited the checkout's.
func (p *Project) withCurrentBacklog() *Project {
	if p.Repo == nil || p.filesIn != "" || !slot.IsLent(p.Repo) || !p.BacklogCopy().Exists() {
		return p
	}
	return p.WithBacklogIn(p.BacklogCopy().Repo.Root)
}

// ofRun returns the project for a command that a run's agent has given.
// If the command is about the run's backlog, that is the run's project, and otherwise it is p.
func (p *Project) ofRun(ctx context.Context, run *relay.Client) (*Project, error) {
	at, err := run.Locate(ctx)
	if err != nil {
		return nil, exit.Refuse(err)
	}
	// The project's tests may run hench on folders of their own.
	slots, _ := filepath.EvalSymlinks(at.Slots) // git reports the project's folder without links
	rel, err := filepath.Rel(slots, p.Layout.Root)
	if inSlot := err == nil && filepath.IsLocal(rel); !inSlot && p.Layout.Root != at.Project {
		return p, nil
	}
	if p.Tasks != "" {
		if named, err := p.findStore(); err == nil && p.Clone().PinTasks(&backlog.Backlog{Store: named}) != at.Tasks && !p.isRex(p.Tasks) {
			return p, nil
		}
	}
	runProject, err := Find(ctx, at.Project)
	if err != nil {
		return nil, err
	}
	runProject.Tasks = at.Tasks
	return runProject.Through(run), nil
}

// Through returns the project as a run's agent sees it. It reads the backlog where the run keeps it, and sends its writes to the run.
func (p *Project) Through(run *relay.Client) *Project {
	other := p.Clone()
	other.run = run
	return other
}

// openThroughRun opens the backlog for an agent, which reads the files and has the run make its writes.
func (p *Project) openThroughRun() (*backlog.Backlog, error) {
	at, err := p.run.Locate(context.Background())
	if err != nil {
		return nil, exit.Refuse(err)
	}
	store, err := p.WithBacklogIn(at.Files).findStore()
	if err != nil {
		return nil, exit.Refuse(err)
	}
	b := p.backlogOf(store)
	b.Relay = p.run
	b.Ledger.Dir = at.Ledger
	b.Elsewhere = nil
	return b, nil
}

// Elsewhere returns the finder of tasks that have landed on branches which a checkout has yet to merge.
func (p *Project) Elsewhere(checkout *git.Repo) *backlog.Elsewhere {
	return &backlog.Elsewhere{Checkout: checkout, Prefixes: func() []string {
		prefixes := []string{deliver.WaitingBranch, string(goal.Hench.Branch(BacklogWorktree))}
		for _, file := range p.recoveryFiles() { // a run may land on a branch that no checkout is on
			if state, _ := p.readRunState(file); state != nil && state.Results != checkout.Root {
				prefixes = append(prefixes, string(state.Branch))
			}
		}
		return prefixes
	}}
}

// BacklogWorktree is the start of the names of the worktree and the branch that `hench run --worktree` makes.
const BacklogWorktree = "backlog"
