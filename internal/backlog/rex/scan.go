package rex

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"hench/internal/backlog"
)

// maxDepth is how deep items may nest.
const maxDepth = 32

var errTooDeep = errors.New("items are nested more than 32 deep; move them nearer to the top")

// scan is what a walk over the store's files found.
type scan struct {
	layout
	top    *folder  // nil for the JSON form
	files  []*file  // the files that may hold items
	others []string // the paths of the other files
	faults []string // the folders that were not read, each with the reason
}

// folder is a folder of the tree.
type folder struct {
	path    string
	fault   string // why the folder was not read
	folders []*folder
	files   []*file
}

func (f *folder) holdsItems() bool {
	return f.fault != "" ||
		slices.ContainsFunc(f.files, func(f *file) bool { return len(f.entries) > 0 }) ||
		slices.ContainsFunc(f.folders, (*folder).holdsItems)
}

func (s *Store) scan() (*scan, error) {
	l, err := s.detect()
	if err != nil {
		return nil, err
	}
	found := &scan{layout: l, files: l.documents, others: l.beside}
	if l.tree == "" {
		return found, nil
	}

	// All files are listed before any is read, so that the goroutines share the reading evenly whatever the tree's shape.
	w := walk{cache: s.cache, scan: found}
	found.top = w.visit(l.tree, 0)
	if found.top.fault != "" {
		return nil, fmt.Errorf("read Rex store: %s", found.top.fault)
	}
	if err := backlog.CheckTaskCount(l.tree, len(w.paths)); err != nil {
		return nil, err
	}
	found.files = make([]*file, 0, len(w.paths))
	for i, f := range s.cache.read(w.paths, markdownFormat) {
		if f != nil {
			w.folders[i].files = append(w.folders[i].files, f)
			found.files = append(found.files, f)
		}
	}
	return found, nil
}

// walk lists the Markdown files of a tree.
type walk struct {
	cache   *cache
	scan    *scan
	paths   []string
	folders []*folder // the folder of each path
}

func (w *walk) visit(path string, depth int) *folder {
	if depth > maxDepth {
		return w.refuse(path, errTooDeep.Error())
	}
	names, err := w.cache.list(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return w.refuse(path, fmt.Sprintf("%v; make the folder readable", err))
	}
	f := &folder{path: path}
	for _, name := range names.folders {
		if name[0] != '.' {
			f.folders = append(f.folders, w.visit(path+"/"+name, depth+1))
		}
	}
	for _, name := range names.links {
		if name[0] != '.' {
			f.folders = append(f.folders, w.refuse(path+"/"+name, linkMessage))
		}
	}
	for _, name := range names.files {
		if !strings.HasSuffix(name, ".md") || name[0] == '.' || depth == 0 && name == indexFile {
			w.scan.others = append(w.scan.others, path+"/"+name)
			continue
		}
		w.paths = append(w.paths, path+"/"+name)
		w.folders = append(w.folders, f)
	}
	return f
}

func (w *walk) refuse(path, why string) *folder {
	w.scan.faults = append(w.scan.faults, path+": "+why)
	return &folder{path: path, fault: why}
}
