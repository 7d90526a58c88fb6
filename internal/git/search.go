package git

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// Held returns those of the texts that occur in a commit's files or paths. Each text must be one line.
func (r *Repo) Held(ctx context.Context, commit Hash, texts []string) ([]string, error) {
	// The texts go by standard input, since other users can read a command line.
	found, err := r.exec(ctx, call{stdin: strings.Join(texts, "\n") + "\n", args: []string{
		"grep", "--fixed-strings", "--text", "--only-matching", "-h", "--no-color", "--no-recurse-submodules", "-f", "-", string(commit), "--",
	}})
	if err != nil && !exitedWithOne(err) {
		return nil, err
	}
	names, err := r.text(ctx, "ls-tree", "-r", "-z", "--name-only", string(commit))
	return slices.DeleteFunc(slices.Clone(texts), func(text string) bool {
		return !strings.Contains(found, text) && !strings.Contains(names, text)
	}), err
}

// File is an entry of a tree: a regular file or a link.
type File struct {
	Path, Mode string
	Blob       Hash
	Added      bool // set by ReadChanged for a file that the older tree lacks
}

// ReadChanged calls visit for each file of a tree or a commit that another lacks, or has in another version.
// It holds one file in memory at a time, and visit must not keep that.
func (r *Repo) ReadChanged(ctx context.Context, from, to Hash, visit func(file File, content []byte)) error {
	out, err := r.text(ctx, "diff-tree", "-r", "-z", "--no-renames", "--diff-filter=AMT", string(from), string(to))
	var files []File
	var blobs strings.Builder
	for record := range slices.Chunk(split(out, "\x00"), 2) {
		if about := strings.Fields(record[0]); len(record) == 2 && len(about) == 5 && about[1] != "160000" {
			files = append(files, File{Path: record[1], Mode: about[1], Blob: Hash(about[3]), Added: about[4] == "A"})
			blobs.WriteString(about[3] + "\n")
		}
	}
	if err != nil || len(files) == 0 {
		return err
	}

	pipe, output := io.Pipe()
	ended := make(chan error)
	go func() {
		_, err := r.exec(ctx, call{args: []string{"cat-file", "--buffer", "--batch=%(objectsize)"}, stdin: blobs.String(), output: output})
		_ = output.Close() // closing a pipe never fails
		ended <- err
	}()
	err = readBatch(bufio.NewReaderSize(pipe, 64<<10), files, visit)
	_, _ = io.Copy(io.Discard, pipe) // so that git can end
	return errors.Join(err, <-ended)
}

func readBatch(batch *bufio.Reader, files []File, visit func(File, []byte)) error {
	var content []byte
	for _, file := range files {
		var size int
		_, err := fmt.Fscanln(batch, &size)
		if err == nil {
			content = slices.Grow(content[:0], size+1)[:size+1] // a line break follows
			_, err = io.ReadFull(batch, content)
		}
		if err != nil {
			return fmt.Errorf("read %q: %w", file.Path, err)
		}
		visit(file, content[:size])
	}
	return nil
}

// TreeWithFiles returns a tree with some files put in. A file with no blob is taken out.
func (r *Repo) TreeWithFiles(ctx context.Context, tree Hash, files []File) (result Hash, err error) {
	var added []File
	var gone []string
	for _, file := range files {
		if file.Blob == "" {
			gone = append(gone, file.Path)
		} else {
			added = append(added, file)
		}
	}
	err = r.Whole().WithScratchIndex(func(scratch *Repo) error {
		if err := errors.Join(scratch.ReadTree(ctx, tree), scratch.Unstage(ctx, gone), scratch.stageBlobs(ctx, added)); err != nil {
			return err
		}
		result, err = scratch.WriteTree(ctx)
		return err
	})
	return result, err
}
