package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"

	"hench/internal/git"
	"hench/internal/goal"
	"hench/internal/journal"
	"hench/internal/ui"
)

// openGoal takes a checkout, and opens or makes the run that the mode and the objective call for.
// It returns nil with no error if the user chooses to quit.
func (s *session) openGoal(ctx context.Context, objective string, f goalFlags) (*goal.Folder, error) {
	var plan goal.Plan
	var err error
	if s.settings.Worktree {
		plan, err = s.planWorktreeGoal(ctx, objective)
	} else if err = s.acquire(ctx); err == nil {
		plan, err = s.planGoal(ctx, objective, f)
	}
	if err != nil || plan.ID == "" {
		return nil, err
	}

	metric, err := s.chooseMetric(plan, f.metric)
	if err != nil {
		return nil, err
	}
	folder, err := s.enterGoal(ctx, plan, objective)
	if err == nil {
		err = folder.SetMetric(metric)
	}
	if err != nil {
		return nil, err
	}
	return folder, nil
}

// enterGoal gets onto the planned run's branch, and makes or opens its folder.
func (s *session) enterGoal(ctx context.Context, plan goal.Plan, objective string) (*goal.Folder, error) {
	folders := s.goalFolders()
	if err := s.project.repo.Exclude(git.QuotePattern(s.project.prefix+folders.Runs) + "/"); err != nil {
		return nil, err
	}
	if err := s.openWorkspace(ctx, nil); err != nil {
		return nil, err
	}
	if err := s.prepare(ctx); err != nil {
		return nil, err
	}
	if plan.NewBranch {
		if err := s.run.Workspace.StartBranch(ctx, s.names.Branch(plan.ID)); err != nil {
			return nil, err
		}
	} else if s.run.Workspace.Branch() == "" {
		return nil, errDetached
	}

	if !plan.Resume {
		return folders.Create(ctx, plan.ID, objective, s.settings.Conventional)
	}
	folder, err := folders.Open(ctx, plan.ID)
	if err == nil && objective != "" && objective != folder.Objective {
		err = folder.SetObjective(objective)
	}
	if err != nil {
		return nil, err
	}
	s.note(journal.Notice, fmt.Sprintf("resuming %s from iteration %d", plan.ID, folder.Steps))
	return folder, nil
}

func (s *session) goalFolders() goal.Folders {
	p := s.project
	return goal.Folders{Names: s.names, Repo: p.repo, Project: p.layout.Root, Runs: s.ownFolder(p) + "/runs"}
}

// planGoal chooses among the three modes that work in the user's own checkout.
func (s *session) planGoal(ctx context.Context, objective string, f goalFlags) (goal.Plan, error) {
	folders := s.goalFolders()
	if f.currentBranch {
		return folders.OnCurrentBranch(objective)
	}
	branch, err := s.project.repo.CurrentBranch(ctx)
	if err != nil {
		return goal.Plan{}, err
	}
	id, onRunBranch := s.names.RunOf(branch)
	if !onRunBranch {
		return folders.OnNewBranch(ctx, objective)
	}

	stored, err := folders.Objective(id)
	answer := "o"
	if err == nil && objective != "" && objective != stored {
		answer, err = s.askAboutNewObjective(ctx, branch, stored)
	}
	switch answer {
	case "o":
		return goal.Plan{ID: id, Resume: true}, err
	case "n":
		return folders.OnNewBranch(ctx, objective)
	default:
		return goal.Plan{}, err
	}
}

// askAboutNewObjective asks on the controlling terminal, since standard input may have held the objective.
func (s *session) askAboutNewObjective(ctx context.Context, branch git.Branch, stored string) (string, error) {
	noAnswer := fmt.Errorf("%s belongs to a run with another objective, and there is no terminal to ask what to do\n"+
		"Give no objective to go on with that run, or switch to another branch to start a new one.", branch)
	in, out := s.stdin, s.stderr
	if !s.interactive() {
		device := "/dev/tty"
		if runtime.GOOS == "windows" {
			device = "CONIN$"
		}
		tty, err := os.OpenFile(device, os.O_RDWR, 0)
		if err != nil {
			return "", noAnswer
		}
		defer tty.Close()
		in = tty
		if runtime.GOOS != "windows" {
			out = tty
		}
	}
	answer, err := ask(ctx, in, out, fmt.Sprintf("%s belongs to a run with another objective:\n  %s\n\n"+
		"  (o) overwrite that objective, and go on with the run\n  (n) start a new branch on top of this one\n  (q) quit\n\nChoose [o/n/q]: ",
		ui.OneLine(string(branch)), ui.Clip(stored[:min(len(stored), 1000)], 76)))
	if errors.Is(err, io.EOF) {
		err = noAnswer
	}
	return answer, err
}

// planWorktreeGoal moves the session to the objective's preserved worktree, or to a new one.
func (s *session) planWorktreeGoal(ctx context.Context, objective string) (goal.Plan, error) {
	if objective == "" {
		return goal.Plan{}, goal.ErrNoObjective
	}
	hasFolder := func(id, worktree string) bool {
		folders := s.goalFolders()
		folders.Project = filepath.Join(worktree, s.project.prefix)
		return folders.Has(id)
	}
	id, resumed, err := s.enterWorktree(ctx, s.names.RunID(objective), hasFolder, s.goalFolders().Has)
	return goal.Plan{ID: id, Resume: resumed}, err
}
