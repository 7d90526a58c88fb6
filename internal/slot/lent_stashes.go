package slot

import (
	"context"
	"fmt"
	"slices"

	"hench/internal/git"
)

// restoreStashes puts back the user's stashes that have gone from a lent checkout, and returns them.
func (h *lentHost) restoreStashes(ctx context.Context, s *Slot) ([]git.Stash, error) {
	if len(h.loan.Stashes) == 0 {
		return nil, nil
	}
	repo := s.opts.Checkout.WithRunner(s.keeper)
	restored, err := putBackStashes(ctx, repo, h.loan.Stashes)
	if err != nil {
		return nil, fmt.Errorf("put back your stashes: %w", err)
	}
	if len(restored) > 0 {
		s.files.marks.Stashes = repo.StashLog().Stamp() // otherwise they would pass for the agent's
	}
	return restored, nil
}

// putBackStashes returns those of the noted stashes that a repository lacks, after it has put them back in their order.
// Any other stashes end up on top.
func putBackStashes(ctx context.Context, repo *git.Repo, noted []git.Stash) (missing []git.Stash, err error) {
	current, err := repo.Stashes(ctx)
	if err != nil {
		return nil, err
	}
	var wanted []git.Stash
	for _, stash := range noted {
		if slices.Contains(current, stash) {
			wanted = append(wanted, stash)
		} else if commit, _ := repo.Resolve(ctx, string(stash.Commit)+"^{commit}"); commit != "" { // `git gc` may have pruned it
			wanted = append(wanted, stash)
			missing = append(missing, stash)
		}
	}
	if len(missing) == 0 {
		return nil, nil
	}
	for _, stash := range current {
		if !slices.Contains(noted, stash) {
			wanted = append(wanted, stash)
		}
	}
	return missing, replaceStashes(ctx, repo, current, wanted)
}

// replaceStashes turns one list of stashes into another. Git adds stashes only on top,
// so all from the first difference on are stored again. Their old entries go last, so that a crash loses none.
func replaceStashes(ctx context.Context, repo *git.Repo, current, wanted []git.Stash) error {
	same := 0
	for same < min(len(current), len(wanted)) && current[same] == wanted[same] {
		same++
	}
	for _, stash := range wanted[same:] {
		if err := repo.StoreStash(ctx, stash); err != nil {
			return err
		}
	}
	stored, err := repo.Stashes(ctx)
	if err != nil {
		return err
	}
	for range len(stored) - len(wanted) {
		if err := repo.DropStash(ctx, len(wanted)-same); err != nil {
			return err
		}
	}
	return nil
}
