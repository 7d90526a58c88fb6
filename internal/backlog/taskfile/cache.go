package taskfile

import (
	"os"
	"time"

	"hench/internal/backlog"
)

// cache gives the same *file for as long as a path holds the same text.
type cache map[string]cached

type cached struct {
	*file
	stamp backlog.Stamp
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
	if old.stamp.Vouches(info) {
		return old.file, nil
	}
	stamp := backlog.NewStamp(info, time.Now(), settleTime)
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
