package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"

	"hench/internal/gate"
	"hench/internal/shell"
)

// lackInSlots says what the gate has in the user's checkout and would lack in the worktrees of a parallel run.
func (s *session) lackInSlots() error {
	if !s.parallel() || s.settings.WorktreeSetup != nil {
		return nil
	}
	folder, install := gate.Untracked(s.start.GateCommand, s.run.Dir)
	if usual, _ := gate.Install(s.run.Dir, s.project.repo.Root, s.run.Dir); folder == "" || usual != "" {
		return nil
	}
	return fmt.Errorf("a parallel run works in worktrees, which have no %s, and no lockfile says how to make it\nName the command that does, such as: %s",
		folder, shell.Join("hench", "config", "worktree.setup", install))
}

var errImportsCheckout = errors.New("the active Python environment has an editable install of your checkout, so the tests in a worktree may import your code and not the agent's\n" +
	"Put the worktree's code first, as in --gate 'PYTHONPATH=src pytest', or have hench.worktree.setup make an environment for the gate.")

// wrongCodeInSlots finds a gate that could pass in a worktree without running the work there.
func (s *session) wrongCodeInSlots() error {
	env := cmp.Or(os.Getenv("VIRTUAL_ENV"), os.Getenv("CONDA_PREFIX"))
	if s.parallel() && s.start.GateCommand != "" && gate.ImportsCheckout(s.start.GateCommand, env, s.project.repo.Root) {
		return errImportsCheckout
	}
	return nil
}
