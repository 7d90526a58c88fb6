package slot

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"
	"time"

	"hench/internal/core"
	"hench/internal/git"
)

// parkedRefs holds the work that has left its slot and has yet to land or be shelved: a ref for each item of each run.
const parkedRefs = "refs/hench/work/"

// ParkedRefs is the prefix of the refs of one run's parked work.
func ParkedRefs(run string) string { return parkedRefs + run + "/" }

// ParkedRef names the ref that holds a run's work on an item.
func ParkedRef(run string, item core.ItemID) string {
	return fmt.Sprintf("%s%.8x", ParkedRefs(run), sha256.Sum256([]byte(item)))
}

// Park gives work its commit and a ref, so that a crash cannot lose it. The commit has message, or else the agent's messages.
func Park(ctx context.Context, repo *git.Repo, run string, work Work, message string, label Label) (Shelf, error) {
	if message == "" {
		message = strings.Join(append([]string{label.Title}, work.Messages...), "\n\n")
	}
	commit, err := repo.CommitTree(ctx, git.NewCommit{Tree: work.Tree, Parent: work.Base, Message: message})
	ref := ParkedRef(run, label.Item)
	if err == nil {
		err = repo.SetRef(ctx, ref, commit)
	}
	if err != nil {
		return Shelf{}, fmt.Errorf("save the work on %q: %w", label.Title, err)
	}
	return Shelf{ID: commit.Short(), Ref: ref, Commit: commit, Time: time.Now(), Label: label}, nil
}

// Unpark drops the ref of work that has landed, unless the ref now holds later work on the same item.
func Unpark(ctx context.Context, repo *git.Repo, parked Shelf) error {
	if parked.Ref == "" || repo.DeleteRefAt(ctx, parked.Ref, parked.Commit) == nil {
		return nil
	}
	if now, err := repo.Resolve(ctx, parked.Ref); err != nil || now != parked.Commit {
		return err
	}
	return repo.DeleteRefAt(ctx, parked.Ref, parked.Commit)
}
