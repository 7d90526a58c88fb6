package clean

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"hench/internal/git"
)

// surveySlots plans to remove the slots of the repo's checkouts, and those of checkouts that are gone.
// Slots go at any age, since the next run makes them again.
func (s *survey) surveySlots(ctx context.Context) {
	for _, kept := range s.slots {
		ours := slices.ContainsFunc(s.checkouts, func(repo *git.Repo) bool { return repo.Root == kept.Checkout })
		if _, err := os.Stat(filepath.Join(kept.Checkout, ".git")); !ours && !os.IsNotExist(err) {
			continue
		}
		size := kept.Size()
		item := Leftover{
			Kind: Slot, Name: kept.Dir, Bytes: size, About: fmt.Sprintf("%.1f MB, for %s", float64(size)/1e6, kept.Checkout),
			remove: func() error { return kept.Remove(ctx, s.Repo) },
		}
		if kept.InUse {
			s.add(item, item.About+"; a run has it, or has left work in it")
		} else {
			s.add(item, "")
		}
	}
}
