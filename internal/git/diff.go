package git

import (
	"context"
	"strconv"
	"strings"
)

// Change is a path in which two trees differ.
type Change struct {
	Path           string
	Added, Deleted bool
}

// Changes lists the paths in which two trees or commits differ.
func (r *Repo) Changes(ctx context.Context, from, to Hash) ([]Change, error) {
	out, err := r.exec(ctx, call{args: []string{"diff-tree", "-r", "-z", "--no-renames", "--name-status", string(from), string(to)}})
	fields := split(out, "\x00")
	var changes []Change
	for i := 0; i+1 < len(fields); i += 2 {
		changes = append(changes, Change{Path: fields[i+1], Added: fields[i] == "A", Deleted: fields[i] == "D"})
	}
	return changes, err
}

// Sizes maps each file of a tree to its size in bytes.
func (r *Repo) Sizes(ctx context.Context, tree Hash) (map[string]int64, error) {
	out, err := r.exec(ctx, call{args: []string{"ls-tree", "-r", "-z", "--long", string(tree)}})
	sizes := map[string]int64{}
	for _, record := range split(out, "\x00") {
		about, path, _ := strings.Cut(record, "\t")
		sizes[path], _ = strconv.ParseInt(about[strings.LastIndexByte(about, ' ')+1:], 10, 64)
	}
	return sizes, err
}

// Patch returns a commit's change for people to read, after a list of its files.
func (r *Repo) Patch(ctx context.Context, commit Hash) (string, error) {
	return r.exec(ctx, call{args: []string{"diff-tree", "--no-commit-id", "--stat", "--patch", "--find-renames", string(commit)}})
}

// Apply brings a commit's change into the index and the work tree, by a three-way merge.
// It returns the paths that are left with conflict markers.
func (r *Repo) Apply(ctx context.Context, commit Hash) (conflicts []string, err error) {
	err = r.run(ctx, "cherry-pick", "--no-commit", "--no-rerere-autoupdate", string(commit))
	if !saidNo(err) {
		return nil, err
	}
	out, listErr := r.exec(ctx, call{args: []string{"diff-files", "-z", "--name-only", "--diff-filter=U"}})
	if listErr != nil || out == "" {
		return nil, err
	}
	return split(out, "\x00"), nil
}
