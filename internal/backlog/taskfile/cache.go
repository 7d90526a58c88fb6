package taskfile

import (
	"io/fs"
	"os"
	"time"
)

// cache gives the same *file for as long as a path holds the same text.
type cache map[string]cached

type cached struct {
	*file
	info fs.FileInfo // nil if it cannot vouch for the text
}

// settleTime is how old a file must be before its time stamp is trusted. A tick keeps the size,
// and within one step of the file system's clock it keeps the stamp too.
const settleTime = 2 * time.Second

func (c cache) read(path, name string) (*file, error) {
	old := c[path]
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if old.info != nil && os.SameFile(old.info, info) && old.info.Size() == info.Size() && old.info.ModTime().Equal(info.ModTime()) {
		return old.file, nil
	}
	if time.Since(info.ModTime()) < settleTime {
		info = nil
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if old.file == nil || old.text != string(data) {
		old.file = &file{path: path, name: name, text: string(data)}
	}
	c[path] = cached{old.file, info}
	return old.file, nil
}
