package git

import (
	"context"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
)

// SaveFiles returns a tree of files from anywhere, each under its own name, and byte for byte.
func (r *Repo) SaveFiles(ctx context.Context, paths []string) (Hash, error) {
	var entries strings.Builder
	if len(paths) > 0 {
		blobs, err := r.text(ctx, append([]string{"hash-object", "-w", "--no-filters", "--"}, paths...)...)
		if err != nil {
			return "", err
		}
		for i, blob := range split(blobs, "\n") {
			fmt.Fprintf(&entries, "100644 blob %s\t%s\x00", blob, filepath.Base(paths[i]))
		}
	}
	out, err := r.exec(ctx, call{args: []string{"mktree", "-z"}, stdin: entries.String()})
	return Hash(strings.TrimSpace(out)), err
}

// ReadFile returns a file of a commit, byte for byte.
func (r *Repo) ReadFile(ctx context.Context, commit Hash, path string) (string, error) {
	return r.exec(ctx, call{args: []string{"cat-file", "blob", string(commit) + ":" + path}})
}

// TreeWith returns a tree with some of its paths as they are in another.
func (r *Repo) TreeWith(ctx context.Context, tree, other Hash, paths []string) (Hash, error) {
	return r.EditTree(ctx, tree, TreeEdit{From: other, Restore: paths})
}

// TreeEdit is some changes to a tree.
type TreeEdit struct {
	From    Hash
	Restore []string          // the paths that are to be as they are in From
	Write   map[string]string // the text of plain files
}

// EditTree returns a tree with some changes.
func (r *Repo) EditTree(ctx context.Context, tree Hash, edit TreeEdit) (result Hash, err error) {
	err = r.Whole().WithScratchIndex(func(scratch *Repo) error {
		if err := scratch.ReadTree(ctx, tree); err != nil {
			return err
		}
		if err := scratch.ResetPaths(ctx, edit.From, edit.Restore); err != nil {
			return err
		}
		for path, text := range edit.Write {
			blob, err := r.WriteBlob(ctx, text)
			if err != nil {
				return err
			}
			if err := scratch.run(ctx, "update-index", "--add", "--cacheinfo", "100644", string(blob), path); err != nil {
				return err
			}
		}
		result, err = scratch.WriteTree(ctx)
		return err
	})
	return result, err
}

// HoldsAny reports whether a commit has a file at or below any of the paths.
func (r *Repo) HoldsAny(ctx context.Context, commit Hash, paths []string) (bool, error) {
	out, err := r.text(ctx, append([]string{"ls-tree", "--name-only", string(commit), "--"}, paths...)...)
	return out != "", err
}

// ImportObjects copies, from the object folder of another repository, the commits in span's history that this one lacks.
// Nothing else of that repository is read.
func (r *Repo) ImportObjects(ctx context.Context, objects string, span Range) error {
	_, err := r.exec(ctx, call{
		args:  []string{"pack-objects", "--quiet", "--non-empty", "--revs", filepath.Join(r.CommonDir, "objects", "pack", "pack")},
		stdin: span.revisions(),
		env:   []string{"GIT_ALTERNATE_OBJECT_DIRECTORIES=" + strconv.Quote(objects)}, // quoted, since it may hold a colon
	})
	return err
}

// EmptyTree returns the tree with no files.
func (r *Repo) EmptyTree(ctx context.Context) (Hash, error) { return r.hash(ctx, "mktree") }
