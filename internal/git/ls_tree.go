package git

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// RegularFile is a file of a tree that is neither a link nor a submodule.
type RegularFile struct {
	Blob       Hash
	Executable bool
}

// RegularFiles lists the regular files of a tree or a commit, by path.
func (r *Repo) RegularFiles(ctx context.Context, tree Hash) (map[string]RegularFile, error) {
	out, err := r.text(ctx, "ls-tree", "-r", "-z", "--full-tree", string(tree))
	if err != nil {
		return nil, err
	}
	files := map[string]RegularFile{}
	for _, record := range split(out, "\x00") {
		about, path, _ := strings.Cut(record, "\t")
		mode, blob, _ := strings.Cut(about, " blob ")
		if mode == "100644" || mode == "100755" {
			files[path] = RegularFile{Blob: Hash(blob), Executable: mode == "100755"}
		}
	}
	return files, nil
}

// TreeOfRegularFiles makes the tree that RegularFiles would list as files. It leaves the index alone.
func (r *Repo) TreeOfRegularFiles(ctx context.Context, files map[string]RegularFile) (Hash, error) {
	dir, err := os.MkdirTemp("", "hench-index-")
	if err != nil {
		return "", fmt.Errorf("make a temporary index: %w", err)
	}
	defer func() { _ = os.RemoveAll(dir) }()

	var input strings.Builder
	for path, file := range files {
		mode := "100644"
		if file.Executable {
			mode = "100755"
		}
		fmt.Fprintf(&input, "%s %s\t%s\x00", mode, file.Blob, path)
	}
	scratch := r.WithIndex(filepath.Join(dir, "index"))
	if _, err := scratch.exec(ctx, call{args: []string{"update-index", "-z", "--index-info"}, stdin: input.String()}); err != nil {
		return "", err
	}
	return scratch.WriteTree(ctx)
}
