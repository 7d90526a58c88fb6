package git

import (
	"context"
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
func (r *Repo) TreeOfRegularFiles(ctx context.Context, files map[string]RegularFile) (tree Hash, err error) {
	entries := make([]File, 0, len(files))
	for path, file := range files {
		mode := "100644"
		if file.Executable {
			mode = "100755"
		}
		entries = append(entries, File{Path: path, Mode: mode, Blob: file.Blob})
	}
	err = r.WithScratchIndex(func(scratch *Repo) error {
		if err := scratch.stageBlobs(ctx, entries); err != nil {
			return err
		}
		tree, err = scratch.WriteTree(ctx)
		return err
	})
	return tree, err
}
