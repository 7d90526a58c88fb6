package git

import (
	"context"
	"slices"
)

// FilesUnder lists, in order, the files below dir that are tracked or not ignored, by their paths from dir.
// A tracked file may be gone from the disk, and a nested repository is one entry.
func (r *Repo) FilesUnder(ctx context.Context, dir string) ([]string, error) {
	out, err := r.in(dir).text(ctx, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
	files := split(out, "\x00")
	slices.Sort(files)
	return slices.Compact(files), err
}

// IgnoresFolder reports whether git ignores dir as a whole.
func (r *Repo) IgnoresFolder(ctx context.Context, dir string) (bool, error) {
	err := r.run(ctx, "check-ignore", "--quiet", "--", dir)
	if saidNo(err) {
		return false, nil
	}
	return err == nil, err
}

// in is a view whose commands start in dir, which may be in a nested repository.
func (r *Repo) in(dir string) *Repo { return &Repo{Root: dir, Timeout: r.Timeout, runner: r.runner} }
