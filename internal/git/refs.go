package git

import (
	"context"
	"strconv"
	"strings"
	"time"
)

// Branch is the short name of a local branch.
type Branch string

// Ref is the branch's full name.
func (b Branch) Ref() string { return "refs/heads/" + string(b) }

// refOrHead takes no branch for a detached HEAD.
func (b Branch) refOrHead() string {
	if b == "" {
		return "HEAD"
	}
	return b.Ref()
}

// CurrentBranch returns the branch that is checked out, or "" when HEAD is detached.
func (r *Repo) CurrentBranch(ctx context.Context) (Branch, error) {
	ref, err := r.text(ctx, "symbolic-ref", "--quiet", "HEAD")
	if saidNo(err) {
		return "", nil
	}
	return Branch(strings.TrimPrefix(ref, "refs/heads/")), err
}

// Mover moves a branch once.
type Mover struct{ standby }

// NewMover gets ready to move a branch, with a reason for its reflog.
func (r *Repo) NewMover(ctx context.Context, reason string) Mover {
	return Mover{r.startAhead(ctx, "update-ref", "-m", reason, "-z", "--stdin")}
}

// Advance moves branch from one commit to another.
// It fails, changing nothing, if branch is no longer at from.
func (m Mover) Advance(branch Branch, from, to Hash) error {
	return m.finish("update " + branch.refOrHead() + "\x00" + string(to) + "\x00" + string(from) + "\x00")
}

// CreateRef makes a ref, and fails if it exists.
func (r *Repo) CreateRef(ctx context.Context, ref string, at Hash) error {
	return r.run(ctx, "update-ref", ref, string(at), "")
}

// DeleteRef removes a ref.
func (r *Repo) DeleteRef(ctx context.Context, ref string) error {
	return r.run(ctx, "-c", "core.packedRefsTimeout=10000", "update-ref", "-d", ref)
}

// DeleteRefs removes the refs under a prefix.
func (r *Repo) DeleteRefs(ctx context.Context, prefix string) error {
	commands, err := r.exec(ctx, call{args: []string{"for-each-ref", "--format=delete %(refname)", prefix}})
	if err == nil && commands != "" {
		_, err = r.exec(ctx, call{args: []string{"-c", "core.packedRefsTimeout=10000", "update-ref", "--stdin"}, stdin: commands})
	}
	return err
}

// Attach checks out branch without touching the index or the work tree.
func (r *Repo) Attach(ctx context.Context, branch Branch) error {
	return r.run(ctx, "symbolic-ref", "HEAD", branch.Ref())
}

// Detach puts HEAD at a commit without touching a branch, the index or the work tree.
func (r *Repo) Detach(ctx context.Context, at Hash) error {
	return r.run(ctx, "update-ref", "--no-deref", "HEAD", string(at))
}

// Reset moves the current branch and the index to a commit. The work tree stays as it is.
func (r *Repo) Reset(ctx context.Context, to Hash) error {
	return r.run(ctx, "reset", "--quiet", "--mixed", "--no-recurse-submodules", string(to), "--")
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

// Tips lists what every branch, remote branch and tag points at.
func (r *Repo) Tips(ctx context.Context) ([]Hash, error) {
	out, err := r.text(ctx, "rev-parse", "--branches", "--remotes", "--tags")
	var tips []Hash
	for _, line := range split(out, "\n") {
		tips = append(tips, Hash(line))
	}
	return tips, err
}

// StartBranch makes a branch at HEAD and checks it out.
func (r *Repo) StartBranch(ctx context.Context, branch Branch) error {
	return r.run(ctx, "switch", "--quiet", "--no-track", "--create", string(branch))
}
