package git

import (
	"context"
	"slices"
	"strings"
)

// UpdateIndex makes the index agree with the work tree at the given paths.
func (r *Repo) UpdateIndex(ctx context.Context, paths []string) error {
	return r.withPaths(ctx, paths, "update-index", "--add", "--remove", "--replace", "-z", "--stdin")
}

// Unstage takes paths out of the index, whatever the work tree holds.
func (r *Repo) Unstage(ctx context.Context, paths []string) error {
	return r.withPaths(ctx, paths, "update-index", "--force-remove", "-z", "--stdin")
}

// stageBlobs makes the index hold files that are stored already, whatever the work tree holds.
func (r *Repo) stageBlobs(ctx context.Context, files []File) error {
	records := make([]string, len(files))
	for i, file := range files {
		records[i] = file.Mode + " " + string(file.Blob) + "\t" + file.Path
	}
	return r.withPaths(ctx, records, "update-index", "-z", "--index-info")
}

// StageGitlink makes the index hold a submodule at a commit.
func (r *Repo) StageGitlink(ctx context.Context, path string, commit Hash) error {
	return r.run(ctx, "update-index", "--add", "--cacheinfo", "160000", string(commit), path)
}

// Gitlinks maps the path of each submodule in the index to its commit.
func (r *Repo) Gitlinks(ctx context.Context) (map[string]Hash, error) {
	out, err := r.exec(ctx, call{args: []string{"ls-files", "-z", "--stage"}})
	links := map[string]Hash{}
	for record := range strings.SplitSeq(out, "\x00") {
		if rest, ok := strings.CutPrefix(record, "160000 "); ok {
			commit, _, _ := strings.Cut(rest, " ")
			_, path, _ := strings.Cut(rest, "\t")
			links[path] = Hash(commit)
		}
	}
	return links, err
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

// ReadTree makes the index hold the files of all the trees, the later winning. The work tree stays as it is.
func (r *Repo) ReadTree(ctx context.Context, trees ...Hash) error {
	return r.run(ctx, appendHashes([]string{"read-tree", "--no-recurse-submodules"}, trees)...)
}

// ResetIndex is ReadTree for one tree, and keeps what the index knows of the files that do not change.
func (r *Repo) ResetIndex(ctx context.Context, tree Hash) error {
	return r.uninterruptible().run(ctx, "read-tree", "--reset", "--no-recurse-submodules", string(tree))
}

// ForkIndex writes to path the index that ResetIndex would make, and leaves the real index as it is.
func (r *Repo) ForkIndex(ctx context.Context, tree Hash, path string) error {
	return r.uninterruptible().WithConfig("core.splitIndex=false").run(ctx, "read-tree", "--reset", "--no-recurse-submodules", "--index-output="+path, string(tree))
}

// ResetPaths makes the index hold a commit's files at some paths.
func (r *Repo) ResetPaths(ctx context.Context, commit Hash, paths []string) error {
	return r.uninterruptible().withPaths(ctx, paths, "reset", "--quiet", "--no-refresh", "--pathspec-from-file=-", "--pathspec-file-nul", string(commit))
}

// CheckOutTree takes the index and the work tree to a tree, and touches only the paths in which that differs from the index.
// It fails, changing nothing, if one of those paths has changed in the work tree.
func (r *Repo) CheckOutTree(ctx context.Context, tree Hash) error {
	return r.run(ctx, "read-tree", "-m", "-u", "--no-recurse-submodules", string(tree))
}

// SwitchTrees is CheckOutTree for only the paths in which two trees differ. Other staged changes stay staged.
func (r *Repo) SwitchTrees(ctx context.Context, from, to Hash) error {
	return r.run(ctx, "read-tree", "-m", "-u", "--no-recurse-submodules", string(from), string(to))
}

// RestoreBoth makes the index and the work tree agree with a commit at some paths, each of which the index or the commit has.
func (r *Repo) RestoreBoth(ctx context.Context, from Hash, paths []string) error {
	return r.withPaths(ctx, paths, "restore", "--source="+string(from), "--staged", "--worktree", "--pathspec-from-file=-", "--pathspec-file-nul")
}

// ForceTree takes the index and the work tree to a tree, and overwrites whatever is in the way.
func (r *Repo) ForceTree(ctx context.Context, tree Hash) error {
	return r.run(ctx, "read-tree", "--reset", "-u", "--no-recurse-submodules", string(tree))
}

// MergeIndex makes the index hold base with the changes between two other trees. Base must agree with from wherever those differ.
func (r *Repo) MergeIndex(ctx context.Context, base, from, to Hash) error {
	if base == from {
		return r.ReadTree(ctx, to)
	}
	return r.run(ctx, "read-tree", "-m", "-i", "--aggressive", string(from), string(base), string(to))
}

// DifferingOnDisk lists the files at or below some paths in which the work tree differs from the index.
func (r *Repo) DifferingOnDisk(ctx context.Context, paths []string) (differing []string, err error) {
	const pathsPerCommand = 200 // ls-files takes paths only as arguments, and a command line is limited
	for some := range slices.Chunk(paths, pathsPerCommand) {
		args := append([]string{"ls-files", "-z", "--modified", "--others", "--"}, some...)
		out, err := r.exec(ctx, call{args: args, env: []string{"GIT_LITERAL_PATHSPECS=1"}})
		if err != nil {
			return nil, err
		}
		differing = append(differing, split(out, "\x00")...)
	}
	return differing, nil
}

// CleanUntracked deletes the files that are neither tracked nor ignored. It is only for a folder of hench's own.
func (r *Repo) CleanUntracked(ctx context.Context) error {
	return r.run(ctx, "clean", "--force", "-d", "--quiet")
}

// Overlooked lists the paths that the index has marked as skip-worktree or assume-unchanged.
func (r *Repo) Overlooked(ctx context.Context) (paths []string, err error) {
	out, err := r.exec(ctx, call{args: []string{"ls-files", "-z", "-v"}})
	for _, record := range split(out, "\x00") {
		if tag, path, _ := strings.Cut(record, " "); tag == "S" || tag == "s" || tag == "h" {
			paths = append(paths, path)
		}
	}
	return paths, err
}

// StopOverlooking clears the skip-worktree and assume-unchanged marks of some paths.
func (r *Repo) StopOverlooking(ctx context.Context, paths []string) error {
	for _, option := range []string{"--no-skip-worktree", "--no-assume-unchanged"} { // git applies only one of the two options in a command
		if err := r.uninterruptible().withPaths(ctx, paths, "update-index", option, "-z", "--stdin"); err != nil {
			return err
		}
	}
	return nil
}
