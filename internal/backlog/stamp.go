package backlog

import (
	"io/fs"
	"os"
	"time"
)

// Stamp is what stat said of a store's file just before it was read. The zero Stamp vouches for nothing.
type Stamp struct{ info fs.FileInfo }

// NewStamp returns the zero Stamp for a file read within a tick of its last write,
// when a further write could leave size and time as they are.
func NewStamp(info fs.FileInfo, now time.Time, tick time.Duration) Stamp {
	if now.Sub(info.ModTime()) <= tick {
		return Stamp{}
	}
	return Stamp{info}
}

// Vouches reports whether the file is certainly as it was read.
func (s Stamp) Vouches(info fs.FileInfo) bool {
	return s.info != nil && s.info.Size() == info.Size() && s.info.Mode() == info.Mode() &&
		s.info.ModTime().Equal(info.ModTime()) && os.SameFile(s.info, info)
}
