package slot

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"hench/internal/git"
	"hench/internal/slot/ignored"
)

// generatedRefs has a ref for each branch, with the ignored files that the branch's landed work has generated.
// The parent of the ref's commit is the last landing that generated any.
const generatedRefs = "refs/hench/generated/"

// KeepGenerated saves a branch's generated files for later runs.
func KeepGenerated(ctx context.Context, repo *git.Repo, branch git.Branch, commit git.Hash) error {
	return repo.SetRef(ctx, fmt.Sprintf("%s%.8x", generatedRefs, sha256.Sum256([]byte(branch))), commit)
}

// Generated returns the files that earlier runs have generated in the history of tip, less those that the user has written since.
func (p *Pool) Generated(ctx context.Context, tip git.Hash) (git.Hash, error) {
	if p.folders == nil {
		return "", nil
	}
	repo := p.folders.opts.Checkout
	refs, err := repo.Refs(ctx, generatedRefs)
	if err != nil {
		return "", fmt.Errorf("list the generated files of earlier runs: %w", err)
	}
	slices.SortFunc(refs, func(a, b git.Ref) int { return b.Time.Compare(a.Time) })
	for _, ref := range refs {
		if inHistory, _ := repo.IsAncestor(ctx, ref.Hash+"^", tip); !inHistory {
			continue
		}
		survey, err := p.folders.surveyCheckout(ctx)
		if err != nil {
			return "", err
		}
		return survey.ignored.StillGenerated(ctx, ref.Hash)
	}
	return "", nil
}

// Layers lists the commits of generated files that exist, in order and once each.
func Layers(commits ...git.Hash) (layers []git.Hash) {
	for _, commit := range commits {
		if commit != "" && !slices.Contains(layers, commit) {
			layers = append(layers, commit)
		}
	}
	return layers
}

// SaveGenerated writes the generated files of work that will not land to its attempt's folder, since no shelf holds ignored files.
func SaveGenerated(ctx context.Context, repo *git.Repo, work Work, attempt string) error {
	if work.Generated == "" {
		return nil
	}
	if err := ignored.Export(ctx, repo, work.Generated, SavedDir(repo, attempt)); err != nil {
		return fmt.Errorf("save the agent's generated files: %w", err)
	}
	return nil
}
