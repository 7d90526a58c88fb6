package backlog

import (
	"io/fs"
	"os"
	"time"
)

// Stamp is a file's metadata from just before it was read. The zero Stamp matches no file.
type Stamp struct{ info fs.FileInfo }

// NewStamp returns the stamp of a file that is read at now.
// It returns the zero Stamp if the file was written within the last tick of the file system's clock, since a further
// write could then leave its size and time unchanged.
func NewStamp(info fs.FileInfo, now time.Time, tick time.Duration) Stamp {
	if now.Sub(info.ModTime()) <= tick {
		return Stamp{}
	}
	return Stamp{info}
}

// Matches reports whether the file is certainly unchanged since it was read.
func (s Stamp) Matches(info fs.FileInfo) bool {
	return s.info != nil && s.info.Size() == info.Size() && s.info.Mode() == info.Mode() &&
		s.info.ModTime().Equal(info.ModTime()) && os.SameFile(s.info, info)
}
