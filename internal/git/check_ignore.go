package git

import (
	"context"
	"slices"
	"strings"
)

// CheckIgnore says which of some paths an ignore rule matches, whether or not they exist or are tracked.
// No path may lead through a symbolic link.
func (r *Repo) CheckIgnore(ctx context.Context, paths []string) (map[string]bool, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	// The leading "./" keeps a name that starts with a colon from being read as pathspec magic.
	out, err := r.exec(ctx, call{
		args:  []string{"check-ignore", "--no-index", "-z", "--stdin"},
		stdin: "./" + strings.Join(paths, "\x00./") + "\x00",
	})
	if err != nil && !exitedWithOne(err) {
		return nil, err
	}
	matched := map[string]bool{}
	for _, path := range split(out, "\x00") {
		matched[strings.TrimPrefix(path, "./")] = true
	}
	return matched, nil
}

// MatchesIgnoreRule reports whether an ignore rule matches a path, even a tracked one.
func (r *Repo) MatchesIgnoreRule(ctx context.Context, path string) (bool, error) {
	matched, err := r.CheckIgnore(ctx, []string{path})
	return matched[path], err
}

// IgnoredAmong returns those of the paths that an ignore rule matches, tracked or not.
func (r *Repo) IgnoredAmong(ctx context.Context, paths []string) ([]string, error) {
	matched, err := r.CheckIgnore(ctx, paths)
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !matched[path] }), err
}

// UntrackedMatching lists the untracked paths that match the patterns in a file with the syntax of .gitignore.
// A folder that matches as a whole has a closing slash.
func (r *Repo) UntrackedMatching(ctx context.Context, patternFile string) ([]string, error) {
	out, err := r.text(ctx, "ls-files", "-z", "--others", "--ignored", "--directory", "--exclude-from="+patternFile)
	return split(out, "\x00"), err
}
