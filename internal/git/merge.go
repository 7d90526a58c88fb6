package git

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// MergeTrees merges two commits without a checkout. After a conflict, the tree holds conflict markers.
func (r *Repo) MergeTrees(ctx context.Context, ours, theirs Hash) (tree Hash, conflicts []string, err error) {
	out, err := r.exec(ctx, call{args: []string{"merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", string(ours), string(theirs)}})
	fields := split(out, "\x00")
	if len(fields) == 0 || err != nil && !saidNo(err) {
		return "", nil, err
	}
	conflicts = fields[1:]
	if err != nil && len(conflicts) == 0 {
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

// BranchTip returns where a branch is, or "" if there is none. One that has moved lately is a file, and costs no process.
func (r *Repo) BranchTip(ctx context.Context, branch Branch) (Hash, error) {
	data, _ := os.ReadFile(filepath.Join(r.CommonDir, branch.Ref())) // git knows the other places
	if hash, whole := strings.CutSuffix(string(data), "\n"); whole && hash != "" && strings.Trim(hash, "0123456789abcdef") == "" {
		return Hash(hash), nil
	}
	return r.Resolve(ctx, branch.refOrHead())
}

// IsOn reports whether a branch is checked out, as a rule with no process.
func (r *Repo) IsOn(ctx context.Context, branch Branch) (bool, error) {
	if head, _ := os.ReadFile(filepath.Join(r.GitDir, "HEAD")); string(head) == "ref: "+branch.Ref()+"\n" {
		return true, nil
	}
	current, err := r.CurrentBranch(ctx)
	return current == branch, err
}
