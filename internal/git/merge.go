package git

import (
	"context"
	"fmt"
	"strings"
)

// MergeTrees merges two commits without a checkout. After a conflict, the tree holds conflict markers.
func (r *Repo) MergeTrees(ctx context.Context, ours, theirs Hash) (tree Hash, conflicts []string, err error) {
	out, err := r.exec(ctx, call{args: []string{"merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", string(ours), string(theirs)}})
	fields := split(out, "\x00")
	if len(fields) == 0 || err != nil && !saidNo(err) {
		return "", nil, err
	}
	if conflicts = fields[1:]; err != nil && len(conflicts) == 0 {
		conflicts = []string{"(a folder that was renamed)"}
	}
	return Hash(fields[0]), conflicts, nil
}

// CheckMergeTrees makes sure that git is new enough for MergeTrees.
func (r *Repo) CheckMergeTrees(ctx context.Context) error {
	if _, _, err := r.MergeTrees(ctx, "HEAD", "HEAD"); err != nil {
		version, _ := r.text(ctx, "version") // only for the message
		return fmt.Errorf("--parallel needs git 2.38 or later, and this is %s: %w", strings.TrimPrefix(version, "git version "), err)
	}
	return nil
}
