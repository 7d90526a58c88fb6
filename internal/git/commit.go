package git

import (
	"context"
	"slices"
	"strings"
)

// Hash names a commit or a tree.
type Hash string

// Short is the hash as people read it.
func (h Hash) Short() string { return string(h[:min(len(h), 10)]) }

func (r *Repo) hash(ctx context.Context, args ...string) (Hash, error) {
	out, err := r.text(ctx, args...)
	return Hash(out), err
}

func appendHashes(args []string, hashes []Hash) []string {
	for _, h := range hashes {
		args = append(args, string(h))
	}
	return args
}

// Resolve returns the object that a revision names, or "" if it names none.
func (r *Repo) Resolve(ctx context.Context, revision string) (Hash, error) {
	h, err := r.hash(ctx, "rev-parse", "--quiet", "--verify", "--end-of-options", revision)
	if exitedWithOne(err) {
		return "", nil
	}
	return h, err
}

// TreeOf returns a commit's tree.
func (r *Repo) TreeOf(ctx context.Context, commit Hash) (Hash, error) {
	return r.hash(ctx, "rev-parse", "--verify", string(commit)+"^{tree}")
}

// IsAncestor reports whether the history of commit holds ancestor, or is it.
func (r *Repo) IsAncestor(ctx context.Context, ancestor, commit Hash) (bool, error) {
	err := r.run(ctx, "merge-base", "--is-ancestor", string(ancestor), string(commit))
	if exitedWithOne(err) {
		return false, nil
	}
	return err == nil, err
}

// NewCommit describes a commit to make.
type NewCommit struct {
	Tree, Parent Hash
	Also         []Hash // further parents
	Message      string
	Sign         bool
	// ByHench makes hench the author, for commits that must succeed whatever the user's set-up.
	ByHench bool
}

// CommitTree makes a commit, and moves no ref.
func (r *Repo) CommitTree(ctx context.Context, c NewCommit) (Hash, error) {
	cmd := call{
		args:  []string{"commit-tree", "--no-gpg-sign", string(c.Tree)},
		stdin: strings.ReplaceAll(c.Message, "\x00", "") + "\n",
	}
	parents := append([]Hash{c.Parent}, c.Also...)
	for i, parent := range parents {
		if parent != "" && !slices.Contains(parents[:i], parent) {
			cmd.args = append(cmd.args, "-p", string(parent))
		}
	}
	if c.Sign {
		cmd.args[1] = "-S"
	}
	if c.ByHench {
		cmd.env = []string{"GIT_AUTHOR_NAME=hench", "GIT_AUTHOR_EMAIL=hench@localhost", "GIT_COMMITTER_NAME=hench", "GIT_COMMITTER_EMAIL=hench@localhost"}
	}
	out, err := r.exec(ctx, cmd)
	return Hash(strings.TrimSpace(out)), err
}

// MergeBase returns the best common ancestor of two commits, or "" if the clone knows of none.
func (r *Repo) MergeBase(ctx context.Context, a, b Hash) (Hash, error) {
	h, err := r.hash(ctx, "merge-base", string(a), string(b))
	if exitedWithOne(err) {
		return "", nil
	}
	return h, err
}
