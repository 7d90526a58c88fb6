package git

import (
	"context"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// Branch is the short name of a local branch.
type Branch string

// Ref is the branch's full name.
func (b Branch) Ref() string { return "refs/heads/" + string(b) }

// CurrentBranch returns the branch that is checked out, or "" when HEAD is detached.
func (r *Repo) CurrentBranch(ctx context.Context) (Branch, error) {
	ref, err := r.text(ctx, "symbolic-ref", "--quiet", "HEAD")
	if exitedWithOne(err) {
		return "", nil
	}
	return Branch(strings.TrimPrefix(ref, "refs/heads/")), err
}

// BranchState is where a branch is.
type BranchState struct {
	Tip, Tree Hash   // empty if there is no such branch
	Checkout  string // the root of the checkout that is on the branch, if any is
}

// FindBranch reads where a branch is.
func (r *Repo) FindBranch(ctx context.Context, branch Branch) (BranchState, error) {
	out, err := r.text(ctx, "for-each-ref", "--count=1", "--format=%(refname) %(objectname) %(tree) %(worktreepath)", branch.Ref())
	if fields := strings.SplitN(out, " ", 4); len(fields) == 4 && fields[0] == branch.Ref() {
		state := BranchState{Tip: Hash(fields[1]), Tree: Hash(fields[2]), Checkout: filepath.FromSlash(fields[3])}
		// Git names the main checkout after its git folder, which is elsewhere for a submodule or with --separate-git-dir.
		if r.GitDir == r.CommonDir && fields[3] == strings.TrimSuffix(filepath.ToSlash(r.CommonDir), "/.git") {
			state.Checkout = r.Root
		}
		return state, err
	}
	return BranchState{}, err
}

// MoveBranch moves a branch from one commit to another, with a reason for its reflog. An empty from makes the branch.
// It fails, changing nothing, if the branch is no longer at from.
func (r *Repo) MoveBranch(ctx context.Context, branch Branch, from, to Hash, reason string) error {
	return r.updateRef(ctx, "", "-m", reason, branch.Ref(), string(to), string(from))
}

// AdvanceUnusedBranch moves a branch on to a later commit. It fails if a checkout is on the branch, or is rebasing or bisecting it.
func (r *Repo) AdvanceUnusedBranch(ctx context.Context, branch Branch, to Hash) error {
	return r.run(ctx, "fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head", "--no-auto-maintenance", ".", string(to)+":"+branch.Ref())
}

// SetRef makes a ref point at a commit, whether or not it exists.
func (r *Repo) SetRef(ctx context.Context, ref string, at Hash) error {
	return r.updateRef(ctx, "", ref, string(at))
}

// CreateRef makes a ref, and fails if it exists.
func (r *Repo) CreateRef(ctx context.Context, ref string, at Hash) error {
	return r.updateRef(ctx, "", ref, string(at), "")
}

// DeleteRef removes a ref.
func (r *Repo) DeleteRef(ctx context.Context, ref string) error {
	return r.updateRef(ctx, "", "-d", ref)
}

// DeleteRefAt removes a ref, and fails if that is not at the commit.
func (r *Repo) DeleteRefAt(ctx context.Context, ref string, at Hash) error {
	return r.updateRef(ctx, "", "-d", ref, string(at))
}

// DeleteRefs removes the refs under a prefix.
func (r *Repo) DeleteRefs(ctx context.Context, prefix string) error {
	commands, err := r.exec(ctx, call{args: []string{"for-each-ref", "--format=delete %(refname)", prefix}})
	if err == nil && commands != "" {
		err = r.updateRef(ctx, commands, "--stdin")
	}
	return err
}

func (r *Repo) updateRef(ctx context.Context, stdin string, args ...string) error {
	_, err := r.uninterruptible().exec(ctx, call{args: append([]string{"-c", "core.packedRefsTimeout=10000", "update-ref"}, args...), stdin: stdin})
	return err
}

// Attach checks out branch without touching the index or the work tree.
func (r *Repo) Attach(ctx context.Context, branch Branch) error {
	return r.uninterruptible().run(ctx, "symbolic-ref", "HEAD", branch.Ref())
}

// Detach puts HEAD at a commit without touching a branch, the index or the work tree.
func (r *Repo) Detach(ctx context.Context, at Hash) error {
	return r.updateRef(ctx, "", "--no-deref", "HEAD", string(at))
}

// Ref is a ref with what it points at. Time and Message are set for a commit.
type Ref struct {
	Name    string
	Hash    Hash
	Time    time.Time
	Message string
}

// Refs lists the refs at or under some prefixes, by name.
func (r *Repo) Refs(ctx context.Context, prefixes ...string) ([]Ref, error) {
	out, err := r.text(ctx, append([]string{"for-each-ref", "--format=%(objectname) %(refname) %(committerdate:unix) %(contents)%00"}, prefixes...)...)
	var refs []Ref
	for _, record := range split(strings.TrimSuffix(out, "\x00"), "\x00\n") {
		if fields := strings.SplitN(record, " ", 4); len(fields) == 4 {
			seconds, _ := strconv.ParseInt(fields[2], 10, 64)
			refs = append(refs, Ref{Hash: Hash(fields[0]), Name: fields[1], Time: time.Unix(seconds, 0), Message: fields[3]})
		}
	}
	return refs, err
}

// Tips maps the full name of every branch, remote branch and tag to what it points at.
func (r *Repo) Tips(ctx context.Context) (map[string]Hash, error) {
	out, err := r.text(ctx, "for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/remotes", "refs/tags")
	tips := map[string]Hash{}
	for _, line := range split(out, "\n") {
		hash, name, _ := strings.Cut(line, " ")
		tips[name] = Hash(hash)
	}
	return tips, err
}

// StartBranch makes a branch at HEAD and checks it out. Uncommitted changes stay as they are.
func (r *Repo) StartBranch(ctx context.Context, branch Branch) error {
	_, err := r.exec(ctx, call{hooks: true, args: []string{"switch", "--quiet", "--no-track", "--create", string(branch)}})
	return err
}

// SwitchDetached checks out a commit, on no branch. It overwrites no change.
func (r *Repo) SwitchDetached(ctx context.Context, commit Hash) error {
	return r.run(ctx, "switch", "--quiet", "--detach", "--no-overwrite-ignore", string(commit))
}
