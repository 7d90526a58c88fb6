package git

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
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

// TreeWith returns a tree with some of its paths as they are in a commit.
func (r *Repo) TreeWith(ctx context.Context, tree, commit Hash, paths []string) (Hash, error) {
	dir, err := os.MkdirTemp("", "hench-index-")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	scratch := r.WithIndex(filepath.Join(dir, "index"))
	if err := scratch.Overlay(ctx, tree); err != nil {
		return "", err
	}
	if err := scratch.ResetPaths(ctx, commit, paths); err != nil {
		return "", err
	}
	return scratch.WriteTree(ctx)
}
