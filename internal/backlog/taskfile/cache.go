package taskfile

import (
	"os"
	"time"

	"hench/internal/backlog"
)

// cache returns the same *file for as long as a path holds the same text.
type cache map[string]cached

type cached struct {
	*file
	stamp backlog.Stamp
}

// clockStep is how old a file must be before its modification time is trusted.
// Ticking a box keeps the file's size, and within one step of the file system's clock it keeps the time too.
const clockStep = 2 * time.Second

func (c cache) read(path, name string) (*file, error) {
	old := c[path]
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if old.stamp.Matches(info) {
		return old.file, nil
	}
	stamp := backlog.NewStamp(info, time.Now(), clockStep)
	data, err := backlog.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if old.file == nil || old.text != string(data) {
		old.file = &file{path: path, name: name, text: string(data)}
	}
	c[path] = cached{old.file, stamp}
	return old.file, nil
}
