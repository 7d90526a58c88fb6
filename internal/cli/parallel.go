package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"hench/internal/backlog"
	"hench/internal/core"
	"hench/internal/engine"
	"hench/internal/git"
	"hench/internal/journal"
	"hench/internal/settings"
	"hench/internal/ui"
)

// slotsSuffix names the folder, beside a checkout, that holds the worktrees of its parallel run.
const slotsSuffix = "-hench-slots"

var errNoRollback = errors.New("--no-rollback leaves failed work in your checkout, and a parallel run does not work there\nLeave out one of the two; failed work is always on the shelf.")

func (s *session) parallel() bool { return s.settings.Parallel > 1 && !s.isGoal }

// checkPool refuses a parallel run that could not work.
func (s *session) checkPool(ctx context.Context) error {
	set, p := s.settings, s.project
	if err := p.repo.CheckMergeTrees(ctx); err != nil {
		return err
	}
	if !set.Rollback {
		return errNoRollback
	}
	dir := p.repo.Root + slotsSuffix
	if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		return fmt.Errorf("%s is where a parallel run keeps its worktrees, and it is not empty\nMove or remove it.", dir)
	}
	return nil
}

// openPool has the run work in worktrees, and land through the queue.
func (s *session) openPool(ctx context.Context, source *backlog.Source) error {
	set, p := s.settings, s.project
	if err := s.checkPool(ctx); err != nil {
		return err
	}
	if s.run.Workspace.RequireClean() != nil {
		s.note(journal.Notice, "your uncommitted changes stay in your checkout; agents and gates do not see them")
	}

	// An agent's `hench task` writes to the run's backlog, not to its worktree's copy.
	var shared []string
	for _, path := range source.Paths() {
		shared = append(shared, filepath.Join(p.repo.Root, path))
	}
	writable := s.writableIn(shared...)
	s.start.Slots, s.state.Policy.Slots, s.state.Policy.GateJobs = set.Parallel, set.Parallel, cmp.Or(set.GateJobs, set.Parallel)
	s.run.Pool = &engine.Pool{
		Dir: p.repo.Root + slotsSuffix, Slots: set.Parallel, Setup: set.WorktreeSetup, Copy: set.WorktreeCopy, Writable: writable,
		Rehome: func(dir string) error {
			moved := p.clone()
			moved.layout.Root = dir
			b, err := moved.openBacklog(readBacklog)
			if err == nil {
				source.MoveTo(b.Store)
			}
			return err
		},
	}
	return nil
}

// gateJobsRow says so if the run has found that its gates cannot run side by side.
func (s *session) gateJobsRow(last core.State) []ui.Row {
	if last.Policy.GateJobs == s.state.Policy.GateJobs || s.start.Fleet {
		return nil
	}
	return []ui.Row{{Label: "gates", Lines: []string{
		"one failed beside others and passed alone, so they ran one at a time from there on",
		"If the tests share a port or a database, derive it from HENCH_SLOT.",
	}}}
}

// outOfSlot returns, for a project in a worktree of a parallel run, the project that the run is in.
func outOfSlot(ctx context.Context, p *project) (*project, error) {
	if p.repo == nil {
		return p, nil
	}
	if home, ok := strings.CutSuffix(filepath.Dir(p.repo.Root), slotsSuffix); ok {
		return findProject(ctx, []string{filepath.Join(home, p.prefix)})
	}
	return p, nil
}

// landedElsewhere returns the function that finds the tasks that other worktrees, or a diverted queue, have landed.
func (p *project) landedElsewhere(ctx context.Context) func() ([]git.Marked, error) {
	var found []git.Marked
	var looked bool
	return func() (_ []git.Marked, err error) {
		if others := p.repo.OtherBranches(); !looked || len(others) > 0 || len(found) > 0 {
			looked = true
			found, err = p.repo.Unmerged(ctx, backlog.StatusTrailer, others, engine.WaitingBranch+"*")
		}
		return found, err
	}
}

// refuseParallel is for a goal, each of whose steps builds on the one before.
func refuseParallel(s *settings.Settings) error {
	if s.Parallel > 1 && s.Origin("hench.parallel").Flag {
		return refusef("--parallel is for a backlog, since each step of a goal builds on the one before\nSplit the objective into tasks with `hench plan`, or start several goals with --worktree.")
	}
	return nil
}
