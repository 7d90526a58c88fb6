package git

import (
	"context"
	"slices"
	"strings"
)

// FilesUnder lists, in order, the files below dir that are tracked or not ignored, by their paths from dir.
// A tracked file may be gone from the disk, and a nested repository is one entry.
func (r *Repo) FilesUnder(ctx context.Context, dir string) ([]string, error) {
	out, err := r.in(dir).text(ctx, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
	files := split(out, "\x00")
	slices.Sort(files)
	return slices.Compact(files), err
}

// TrackedIn lists the files of the index that are below any of some folders. All paths are from the root.
func (r *Repo) TrackedIn(ctx context.Context, folders []string) ([]string, error) {
	if len(folders) == 0 {
		return nil, nil
	}
	args := []string{"ls-files", "-z", "--"}
	for _, folder := range folders {
		args = append(args, ":(literal)"+folder)
	}
	out, err := r.text(ctx, args...)
	return split(out, "\x00"), err
}

// IgnoresFolder reports whether git ignores dir as a whole.
func (r *Repo) IgnoresFolder(ctx context.Context, dir string) (bool, error) {
	err := r.run(ctx, "check-ignore", "--quiet", "--", dir)
	if exitedWithOne(err) {
		return false, nil
	}
	return err == nil, err
}

// in returns a view whose commands start in dir, which may be in a nested repository.
func (r *Repo) in(dir string) *Repo { return &Repo{Root: dir, Timeout: r.Timeout, runner: r.runner} }

// UntrackedFolders lists the outermost folders that are not ignored and hold no tracked file. Unlike a scan, it sees empty ones.
func (r *Repo) UntrackedFolders(ctx context.Context) (folders []string, err error) {
	out, err := r.text(ctx, "ls-files", "-z", "--others", "--directory", "--exclude-standard")
	for _, name := range split(out, "\x00") {
		if folder, ok := strings.CutSuffix(name, "/"); ok {
			folders = append(folders, folder)
		}
	}
	return folders, err
}

// FoldersOf lists the folders of a commit, at any depth.
func (r *Repo) FoldersOf(ctx context.Context, commit Hash) ([]string, error) {
	out, err := r.text(ctx, "ls-tree", "-r", "-d", "-z", "--name-only", "--full-tree", string(commit))
	return split(out, "\x00"), err
}

// FilesInTree lists the files of a commit or a tree that are below a folder, by their paths from there.
// The prefix is empty, or ends in a slash.
func (r *Repo) FilesInTree(ctx context.Context, tree Hash, prefix string) ([]string, error) {
	out, err := r.text(ctx, "ls-tree", "-r", "-z", "--name-only", "--full-tree", string(tree)+":"+prefix)
	return split(out, "\x00"), err
}

// NamesIn lists the entries of one folder of a commit. The root's path is empty.
func (r *Repo) NamesIn(ctx context.Context, commit Hash, folder string) ([]string, error) {
	out, err := r.text(ctx, "ls-tree", "-z", "--name-only", "--full-tree", string(commit)+":"+folder)
	return split(out, "\x00"), err
}
