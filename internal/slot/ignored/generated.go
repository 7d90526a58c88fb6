package ignored

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"strings"

	"hench/internal/git"
)

// overlay is the generated files that take the place of the checkout's, by path.
//
// As a commit, its tree holds the files. Its message has a line for each, and for each deletion, in recordFormat.
type overlay map[string]generatedFile

const (
	overlayHeader = "Generated files that git ignores\n\nversion 1\n"
	recordFormat  = "%d %t %+q\n" // Made, Inherited and the path
)

// generatedFile is one version of a generated file. With no blob, it is a deletion.
type generatedFile struct {
	git.RegularFile
	Made      int64 // when Collect found it, in Unix nanoseconds
	Inherited bool  // the attempt started from this version
}

func (f generatedFile) isDeleted() bool { return f.Blob == "" }

// Fold returns one commit with the files and deletions of all, the later winning, or "" for no commits.
// A file that an attempt only started from does not undo a newer version. The parent may be "".
func Fold(ctx context.Context, repo *git.Repo, commits []git.Hash, parent git.Hash) (git.Hash, error) {
	folded, err := (&Checkout{repo: repo}).readOverlays(ctx, commits)
	if err != nil || len(folded) == 0 {
		return "", err
	}
	return folded.commit(ctx, repo, parent)
}

// Export writes the files of a commit from Collect or Fold into a folder.
func Export(ctx context.Context, repo *git.Repo, commit git.Hash, dir string) error {
	files, err := repo.RegularFiles(ctx, commit)
	if err != nil {
		return fmt.Errorf("list generated files: %w", err)
	}
	var blobs []git.Hash
	for _, file := range files {
		blobs = append(blobs, file.Blob)
	}
	contents, err := repo.ReadBlobs(ctx, blobs)
	if err != nil {
		return fmt.Errorf("read generated files: %w", err)
	}
	root, err := makeRoot(dir)
	if err != nil {
		return fmt.Errorf("make a folder for generated files: %w", err)
	}
	defer root.Close()
	for name, file := range files {
		if err := writeFile(root, name, strings.NewReader(contents[file.Blob]), permOf(file.Executable)); err != nil {
			return fmt.Errorf("export %q: %w", name, err)
		}
	}
	return nil
}

// StillGenerated returns a commit from Fold less the files that the user has written since the agent did,
// or "" if none is left.
func (c *Checkout) StillGenerated(ctx context.Context, commit git.Hash) (git.Hash, error) {
	files, err := c.readOverlays(ctx, []git.Hash{commit})
	if err != nil {
		return "", err
	}
	before := len(files)
	maps.DeleteFunc(files, func(name string, file generatedFile) bool {
		info, err := os.Lstat(filepath.Join(c.repo.Root, name))
		return err == nil && info.ModTime().UnixNano() > file.Made
	})
	switch len(files) {
	case 0:
		return "", nil
	case before:
		return commit, nil
	}
	return files.commit(ctx, c.repo, "")
}

// readOverlays returns a new overlay with the files of some commits. It passes over empty hashes.
func (c *Checkout) readOverlays(ctx context.Context, commits []git.Hash) (overlay, error) {
	all := overlay{}
	for _, commit := range commits {
		if commit == "" {
			continue
		}
		cached, isCached := c.overlays.Load(commit)
		if !isCached {
			read, err := readOverlay(ctx, c.repo, commit)
			if err != nil {
				return nil, fmt.Errorf("read generated files of %s: %w", commit.Short(), err)
			}
			c.overlays.Store(commit, read)
			cached = read
		}
		all.apply(cached.(overlay))
	}
	return all, nil
}

func readOverlay(ctx context.Context, repo *git.Repo, commit git.Hash) (overlay, error) {
	message, err := repo.RawMessage(ctx, commit)
	if err != nil {
		return nil, err
	}
	files, err := repo.RegularFiles(ctx, commit)
	if err != nil {
		return nil, err
	}
	records, isOverlay := strings.CutPrefix(message, overlayHeader)
	if !isOverlay {
		return nil, errors.New("the commit is in an unknown format")
	}
	o := overlay{}
	for record := range strings.Lines(records) {
		var name string
		var file generatedFile
		if _, err := fmt.Sscanf(record, "%d %t %q", &file.Made, &file.Inherited, &name); err != nil {
			return nil, fmt.Errorf("parse %q: %w", record, err)
		}
		file.RegularFile = files[name]
		o[name] = file
	}
	return o, nil
}

// apply lays a later overlay over this one.
func (o overlay) apply(later overlay) {
	// What a parallel task has landed is newer than what this one started from.
	later = maps.Clone(later)
	maps.DeleteFunc(later, func(name string, file generatedFile) bool { return file.Inherited && file.Made < o[name].Made })

	// A path cannot be both a file and a folder.
	parents := later.parents()
	for name, file := range o {
		if parents[name] || later.hasFileAbove(name) {
			file.RegularFile = git.RegularFile{}
			o[name] = file
		}
	}
	maps.Copy(o, later)
}

// parents lists the folders that the overlay's files are in.
func (o overlay) parents() pathSet {
	parents := pathSet{}
	for name, file := range o {
		if !file.isDeleted() {
			parents.addParents(name)
		}
	}
	return parents
}

// hasFileAbove reports whether the overlay has a file where a path needs a folder.
func (o overlay) hasFileAbove(name string) bool {
	for dir := range selfAndParents(path.Dir(name)) {
		if !o[dir].isDeleted() {
			return true
		}
	}
	return false
}

func (o overlay) commit(ctx context.Context, repo *git.Repo, parent git.Hash) (git.Hash, error) {
	files := map[string]git.RegularFile{}
	var records strings.Builder
	for _, name := range sortedKeys(o) {
		file := o[name]
		fmt.Fprintf(&records, recordFormat, file.Made, file.Inherited, name)
		if !file.isDeleted() {
			files[name] = file.RegularFile
		}
	}
	tree, err := repo.TreeOfRegularFiles(ctx, files)
	if err != nil {
		return "", fmt.Errorf("make a tree of generated files: %w", err)
	}
	message := strings.TrimSuffix(overlayHeader+records.String(), "\n")
	commit, err := repo.CommitTree(ctx, git.NewCommit{Tree: tree, Parent: parent, Message: message, ByHench: true})
	if err != nil {
		return "", fmt.Errorf("commit generated files: %w", err)
	}
	return commit, nil
}

func permOf(executable bool) fs.FileMode {
	if executable {
		return 0o755
	}
	return 0o644
}
