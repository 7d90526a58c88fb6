package tools

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"hench/internal/guard"
)

const splitAdvice = "Split it into smaller files."

type writeInput struct{ Path, Content string }

func (b *Box) writeTool() tool {
	return tool{
		name: "write_file", run: typed(b.writeFile),
		description: "Create a file, with its folders, or replace all of one. To change a part, use edit_file.",
		params: []param{
			pathParam("The file", required),
			{name: "content", Kind: text, need: present, About: "All that the file is to hold."},
		},
	}
}

func (b *Box) writeFile(_ context.Context, in writeInput) (string, error) {
	file, err := b.paths.check(in.Path, guard.Write)
	if err != nil {
		return "", err
	}
	if err := b.checkSize(in.Path, int64(len(in.Content)), splitAdvice); err != nil {
		return "", err
	}
	old, err := b.paths.root.Stat(b.paths.inRoot(file))
	if errors.Is(err, fs.ErrNotExist) {
		err = b.paths.root.MkdirAll(filepath.Dir(b.paths.inRoot(file)), 0o777)
	} else if err == nil {
		err = checkRegular(in.Path, old)
	}
	if err == nil {
		err = b.store(file, in.Content, old)
	}
	return fmt.Sprintf("Wrote %d bytes to %s.", len(in.Content), b.paths.Show(file)), err
}

// store writes a file, keeping the mode of old unless that is nil.
// It writes a temporary file and renames it, so a full disk leaves the old
// content, and other hard links to the file are not changed.
func (b *Box) store(file, content string, old fs.FileInfo) error {
	root, name := b.paths.root, b.paths.inRoot(file)
	temp := filepath.Join(filepath.Dir(name), ".hench-"+rand.Text())
	mode := fs.FileMode(0o666)
	if old != nil {
		mode = old.Mode().Perm()
	}
	err := root.WriteFile(temp, []byte(content), mode)
	if err == nil && old != nil {
		err = root.Chmod(temp, old.Mode()) // the umask may have taken bits away
	}
	if err == nil {
		err = root.Rename(temp, name)
	}
	if err != nil {
		_ = root.Remove(temp)
		return fmt.Errorf("write %q: %w", b.paths.Show(file), err)
	}
	return nil
}
