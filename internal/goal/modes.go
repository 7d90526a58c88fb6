package goal

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"hench/internal/git"
)

// ErrNoObjective says that there is neither an objective nor a run to resume.
var ErrNoObjective = errors.New("no objective")

// Plan says which run a command line starts or resumes.
type Plan struct {
	ID        string
	Resume    bool
	NewBranch bool
}

// OnCurrentBranch plans a run on the current branch.
// It resumes this checkout's run with the same objective, if there is one, whichever branch that run began on.
func (s Folders) OnCurrentBranch(objective string) (Plan, error) {
	if objective == "" {
		return Plan{}, ErrNoObjective
	}
	for id := range Candidates(s.Names.RunID(objective)) {
		if !s.Has(id) {
			return Plan{ID: id}, nil
		}
		f := s.folder(id)
		owner := f.loadState().Checkout
		isThisCheckouts := owner == s.Repo.GitDir || exists(f.link) || !exists(owner)
		if stored, err := s.Objective(id); err == nil && stored == objective && isThisCheckouts {
			return Plan{ID: id, Resume: true}, nil
		}
	}
	return Plan{}, errTaken(s.Names.RunID(objective))
}

// OnNewBranch plans a run under the first name that is free.
func (s Folders) OnNewBranch(ctx context.Context, objective string) (Plan, error) {
	if objective == "" {
		return Plan{}, ErrNoObjective
	}
	id, err := FreeID(ctx, s.Repo, s.Names, s.Names.RunID(objective), s.Has)
	return Plan{ID: id, NewBranch: true}, err
}

// Objective returns the objective of a run, without opening its folder.
func (s Folders) Objective(id string) (string, error) {
	f := s.folder(id)
	for _, dir := range []string{f.link, f.Dir} {
		if text, err := os.ReadFile(filepath.Join(dir, promptFile)); err == nil {
			return string(text), nil
		}
	}
	return "", fmt.Errorf("the branch %s has no run folder at %s\nSwitch to another branch to start a new run, or go on here with --current-branch.", s.Names.Branch(id), f.Shown)
}

// FreeID returns the first of an id's Candidates that has no branch and for which taken reports false.
func FreeID(ctx context.Context, repo *git.Repo, names Names, id string, taken func(id string) bool) (string, error) {
	if tip, err := repo.Resolve(ctx, git.Branch(names).Ref()); err == nil && tip != "" {
		return "", fmt.Errorf("git cannot make %s while there is a branch named %s\nRename that one: git branch -m %[2]s NEW-NAME", names.Branch(id), names)
	}
	for candidate := range Candidates(id) {
		if taken(candidate) {
			continue
		}
		if tip, err := repo.Resolve(ctx, names.Branch(candidate).Ref()); err != nil || tip == "" {
			return candidate, err
		}
	}
	return "", errTaken(id)
}

func errTaken(id string) error {
	return fmt.Errorf("the names from %s to %s-99 are all taken\nReword the objective, or delete some old runs.", id, id)
}
