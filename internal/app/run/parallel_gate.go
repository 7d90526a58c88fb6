package run

import (
	"fmt"
	"os"
	"path/filepath"

	"hench/internal/app/agents"
	"hench/internal/gate"
	"hench/internal/git"
	"hench/internal/shell"
)

// LackInSlots says what the gate has in the user's checkout and would lack in the worktrees of a parallel run.
func LackInSlots(set *agents.Set, command string) error {
	if !Parallel(set) || set.Settings.WorktreeSetup != nil {
		return nil
	}
	dir := set.Project.Layout.Root
	folder, install := gate.Untracked(command, dir)
	if usual, _ := gate.Install(dir, set.Project.Repo.Root, dir); folder == "" || usual != "" {
		return nil
	}
	return fmt.Errorf("a parallel run works in worktrees, which have no %s, and no lockfile says how to make it\nName the command that does, such as: %s",
		folder, shell.Join("hench", "config", "worktree.setup", install))
}

// WrongCodeInWorktrees refuses a gate that could pass in a worktree without running the work there.
func WrongCodeInWorktrees(set *agents.Set, command string, checkout *git.Repo) error {
	if command == "" || !Parallel(set) && !set.Settings.Worktree && set.Work != agents.FleetTasks {
		return nil
	}
	home, _ := os.UserHomeDir() // with none, nothing is installed there
	envs := []string{os.Getenv("VIRTUAL_ENV"), os.Getenv("CONDA_PREFIX"), filepath.Join(home, ".local")}
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		envs = append(envs, filepath.Dir(dir))
	}
	for _, env := range envs {
		if filepath.IsAbs(env) && gate.ImportsCheckout(command, env, checkout.Root) {
			return fmt.Errorf("the Python environment %s has an editable install of your checkout, so the tests in a worktree would import your code and not the agent's\n"+
				"Put the worktree's code first, as in --gate 'PYTHONPATH=src pytest', or have hench.worktree.setup make an environment for the gate.", env)
		}
	}
	return nil
}
