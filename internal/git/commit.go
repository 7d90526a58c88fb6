package git

import (
	"context"
	"slices"
	"strconv"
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
	if saidNo(err) {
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
	if saidNo(err) {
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

// Commit is a commit that exists.
type Commit struct {
	Hash    Hash
	Parent  Hash // the first; empty for a root
	Message string
}

// Subject is the first line of the message.
func (c Commit) Subject() string {
	subject, _, _ := strings.Cut(c.Message, "\n")
	return subject
}

// Range selects commits, by default along first parents.
type Range struct {
	From      Hash
	Also      []Hash   // further commits to start from
	Not       []Hash   // commits in their histories are left out
	NotPushed bool     // so are those on a remote
	Merged    bool     // those that a merge brought in count too
	Max       int      // 0 is all
	Grep      string   // text that the message must hold
	Paths     []string // of which a commit must change one, if any is given
}

// Log lists commits, newest first.
func (r *Repo) Log(ctx context.Context, span Range) ([]Commit, error) {
	walk := "--first-parent"
	if span.Merged {
		walk = "--date-order"
	}
	args := []string{"log", "-z", walk, "--no-show-signature", "--encoding=UTF-8", "--format=%H %P%n%B", "--stdin"}
	if span.Max > 0 {
		args = append(args, "--max-count="+strconv.Itoa(span.Max))
	}
	if span.Grep != "" {
		args = append(args, "--fixed-strings", "--grep="+span.Grep)
	}
	if span.NotPushed {
		args = append(args, "--not", "--remotes", "--not")
	}
	args = append(append(args, "--"), span.Paths...)
	var revisions strings.Builder
	for _, h := range append([]Hash{span.From}, span.Also...) {
		revisions.WriteString(string(h) + "\n")
	}
	for _, h := range span.Not {
		revisions.WriteString("^" + string(h) + "\n")
	}
	out, err := r.exec(ctx, call{args: args, stdin: revisions.String(), env: []string{"GIT_LITERAL_PATHSPECS=1"}})
	var commits []Commit
	for _, record := range split(out, "\x00") {
		head, message, _ := strings.Cut(record, "\n")
		hash, parents, _ := strings.Cut(head, " ")
		parent, _, _ := strings.Cut(parents, " ")
		commits = append(commits, Commit{Hash: Hash(hash), Parent: Hash(parent), Message: strings.TrimSpace(message)})
	}
	return commits, err
}
