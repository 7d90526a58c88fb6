package cli

import (
	"fmt"
	"os"
	"path/filepath"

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

// wrongCodeInWorktrees refuses a gate that could pass in a worktree without running the work there.
func (s *session) wrongCodeInWorktrees() error {
	if s.start.GateCommand == "" || !s.parallel() && !s.settings.Worktree && !s.start.Fleet {
		return nil
	}
	checkout := s.project.repo
	if s.worktree != nil {
		checkout = s.worktree.home
	}
	home, _ := os.UserHomeDir() // with none, nothing is installed there
	envs := []string{os.Getenv("VIRTUAL_ENV"), os.Getenv("CONDA_PREFIX"), filepath.Join(home, ".local")}
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		envs = append(envs, filepath.Dir(dir))
	}
	for _, env := range envs {
		if filepath.IsAbs(env) && gate.ImportsCheckout(s.start.GateCommand, env, checkout.Root) {
			return fmt.Errorf("the Python environment %s has an editable install of your checkout, so the tests in a worktree would import your code and not the agent's\n"+
				"Put the worktree's code first, as in --gate 'PYTHONPATH=src pytest', or have hench.worktree.setup make an environment for the gate.", env)
		}
	}
	return nil
}
