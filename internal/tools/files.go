package tools

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"

	"hench/internal/guard"
)

func pathParam(about string, n need) param {
	return param{name: "path", Kind: text, need: n, About: about + ", from the project's folder."}
}

func isBinary(data []byte) bool { return bytes.IndexByte(data[:min(len(data), sniffSize)], 0) >= 0 }

// existing finds a file or folder that the guard allows.
func (b *Box) existing(name string, how guard.Access) (string, fs.FileInfo, error) {
	file, err := b.paths.check(name, how)
	if err != nil {
		return "", nil, err
	}
	info, err := b.paths.root.Stat(b.paths.inRoot(file))
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("%q does not exist. Paths start at the project's folder; list_directory shows what is there.", name)
	}
	return file, info, err
}

func (b *Box) existingFile(name string, how guard.Access) (string, fs.FileInfo, error) {
	file, info, err := b.existing(name, how)
	if err == nil {
		err = checkRegular(name, info)
	}
	return file, info, err
}

func (b *Box) existingFolder(name string) (string, error) {
	dir, info, err := b.existing(name, guard.Read)
	if err == nil && !info.IsDir() {
		err = fmt.Errorf("%q is a file. Name a folder.", name)
	}
	return dir, err
}

// checkRegular fails for anything but a regular file, which also keeps the tools from blocking on a named pipe.
func checkRegular(name string, info fs.FileInfo) error {
	switch {
	case info.IsDir():
		return fmt.Errorf("%q is a folder. Name a file; list_directory shows those in it.", name)
	case !info.Mode().IsRegular():
		return fmt.Errorf("%q is not a regular file.", name)
	}
	return nil
}

func (b *Box) checkSize(name string, size int64, advice string) error {
	if limit := b.config.MaxFileSize; limit > 0 && size > limit {
		return guard.Deny("%q comes to %d bytes, and the limit is %d (setting: hench.guard.maxFileSize). %s", name, size, limit, advice)
	}
	return nil
}
