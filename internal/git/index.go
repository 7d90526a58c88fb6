package git

import (
	"context"
	"slices"
	"strings"
)

// WithIndex returns a view of the checkout that uses the index file at path, leaving the user's alone.
func (r *Repo) WithIndex(path string) *Repo {
	view := *r
	view.index = path
	return &view
}

// Stager holds the index's lock until it is used or cancelled.
type Stager struct{ standby }

// NewStager gets ready to stage paths that are not yet known.
func (r *Repo) NewStager(ctx context.Context) Stager {
	return Stager{r.startAhead(ctx, "update-index", "--add", "--remove", "--replace", "-z", "--stdin")}
}

// Stage makes the index agree with the work tree at the given paths.
func (s Stager) Stage(paths []string) error { return s.finish(strings.Join(append(paths, ""), "\x00")) }

// Unstage takes paths out of the index, whatever the work tree holds.
func (r *Repo) Unstage(ctx context.Context, paths []string) error {
	return r.withPaths(ctx, paths, "update-index", "--force-remove", "-z", "--stdin")
}

// Overlooked lists, in order, the files that are marked assume-unchanged or skip-worktree.
func (r *Repo) Overlooked(ctx context.Context) (paths []string, err error) {
	out, err := r.exec(ctx, call{args: []string{"ls-files", "-z", "-v"}})
	for record := range strings.SplitSeq(out, "\x00") {
		if tag, path, _ := strings.Cut(record, " "); tag == "h" || tag == "s" || tag == "S" {
			paths = append(paths, strings.Clone(path))
		}
	}
	return paths, err
}

// StopOverlooking clears both marks.
func (r *Repo) StopOverlooking(ctx context.Context, paths []string) error {
	if err := r.withPaths(ctx, paths, "update-index", "--no-assume-unchanged", "-z", "--stdin"); err != nil {
		return err
	}
	return r.withPaths(ctx, paths, "update-index", "--no-skip-worktree", "-z", "--stdin")
}

// Restore makes the work tree agree with a commit at the given paths.
func (r *Repo) Restore(ctx context.Context, from Hash, paths []string) error {
	return r.withPaths(ctx, paths, "restore", "--source="+string(from), "--worktree", "--pathspec-from-file=-", "--pathspec-file-nul")
}

func (r *Repo) withPaths(ctx context.Context, paths []string, args ...string) error {
	if len(paths) == 0 {
		return nil
	}
	_, err := r.exec(ctx, call{args: args, stdin: strings.Join(paths, "\x00") + "\x00", env: []string{"GIT_LITERAL_PATHSPECS=1"}})
	return err
}

// WriteTree saves the index as a tree.
func (r *Repo) WriteTree(ctx context.Context) (Hash, error) { return r.hash(ctx, "write-tree") }

// ResetIndex makes the index hold a tree. The work tree stays as it is.
func (r *Repo) ResetIndex(ctx context.Context, tree Hash) error {
	return r.run(ctx, "read-tree", "--reset", "--no-recurse-submodules", string(tree))
}

// ResetPaths makes the index hold a commit's files at some paths.
func (r *Repo) ResetPaths(ctx context.Context, commit Hash, paths []string) error {
	return r.withPaths(ctx, paths, "reset", "--quiet", "--pathspec-from-file=-", "--pathspec-file-nul", string(commit))
}

// Overlay makes the index hold the files of all the trees, the later winning.
func (r *Repo) Overlay(ctx context.Context, trees ...Hash) error {
	return r.run(ctx, appendHashes([]string{"read-tree", "--no-recurse-submodules"}, trees)...)
}

// Switch takes the index and the work tree from one tree to another, touching only the paths
// in which the two differ. It fails, changing nothing, if one of those has changed since from was saved.
func (r *Repo) Switch(ctx context.Context, from, to Hash) error {
	args := []string{"read-tree", "-m", "-u", "--no-recurse-submodules", string(from), string(to)}
	if err := r.run(ctx, args...); err == nil || IsLocked(err) {
		return err
	}
	// A file that was only touched counts as changed until the index has been refreshed.
	if err := r.run(ctx, "update-index", "-q", "--refresh"); err != nil && !saidNo(err) {
		return err
	}
	return r.run(ctx, args...)
}

// Compose makes the index hold base with the changes between two other trees, where base is the first in all that changes.
func (r *Repo) Compose(ctx context.Context, base, from, to Hash) error {
	if base == from {
		return r.Overlay(ctx, to)
	}
	return r.run(ctx, "read-tree", "-m", "-i", "--aggressive", string(from), string(base), string(to))
}

// DifferingOnDisk says for which of some paths the work tree does not hold what the index does, a file or none.
func (r *Repo) DifferingOnDisk(ctx context.Context, changes []Change) (map[string]bool, error) {
	args := []string{"ls-files", "-z", "--modified", "--others", "--"}
	for _, change := range changes {
		args = append(args, change.Path)
	}
	differing := map[string]bool{}
	if len(changes) == 0 {
		return differing, nil
	}
	out, err := r.exec(ctx, call{args: args, env: []string{"GIT_LITERAL_PATHSPECS=1"}})
	for _, path := range split(out, "\x00") {
		differing[path] = true
	}
	return differing, err
}

// Revert makes the index and the work tree agree with HEAD at the given paths.
func (r *Repo) Revert(ctx context.Context, paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	// Git restores only the paths that it knows.
	if err := r.NewStager(ctx).Stage(paths); err != nil {
		return err
	}
	staged, err := r.StagedChanges(ctx, "HEAD")
	if err != nil {
		return err
	}
	paths = slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		return !slices.ContainsFunc(staged, func(c Change) bool { return c.Path == path })
	})
	return r.withPaths(ctx, paths, "restore", "--source=HEAD", "--staged", "--worktree", "--pathspec-from-file=-", "--pathspec-file-nul")
}
