package rex

import (
	"io/fs"
	"slices"

	"hench/internal/backlog"
)

// file is one file of the store as it was read. It never changes.
type file struct {
	path   string // from the project's root, with slashes
	text   string
	mode   fs.FileMode
	unread bool // the file could not be read, or was refused

	schema  string   // the schema that a JSON file names
	entries []*entry // the outermost items in it; none for a stray file
	own     *entry   // in the tree, the item that the file is named after
}

// wholeFault returns what keeps all of the file from being read, if anything does.
func (f *file) wholeFault() *fault {
	if len(f.entries) == 1 && f.entries[0].record == nil {
		return f.entries[0].fault
	}
	return nil
}

// format says how to read one kind of file.
type format int

const (
	plainFormat format = iota
	markdownFormat
	jsonFormat
)

// limit returns the size, in bytes, past which a file is refused.
func (k format) limit() int64 {
	if k == jsonFormat {
		return backlog.MaxFileSize
	}
	return 4 << 20
}

func (k format) parse(f *file) {
	switch k {
	case plainFormat:
		f.schema = schemaOf(f.text)
	case markdownFormat:
		parseMarkdown(f)
	case jsonFormat:
		parseDocument(f)
	}
}

const linkMessage = "hench does not follow symbolic links to items; put what it points to in its place"

// present returns the files that exist.
func present(files []*file) []*file {
	return slices.DeleteFunc(slices.Clone(files), func(f *file) bool { return f == nil })
}
