package workspace

import (
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"

	"hench/internal/core"
	"hench/internal/secret"
)

// maxFileSize is the size above which a new file stays out of snapshots.
const maxFileSize = 50_000_000

// Why a new file is left out.
const (
	wasIgnored   = "ignored when the attempt began"
	looksSecret  = "looks like a secret"
	tooLarge     = "over 50 MB"
	isDependency = "dependencies or a cache"
	unreadable   = "cannot be read"
	isNestedRepo = "a git repository of its own"
)

// filter decides which new files stay out of one snapshot.
type filter struct {
	root         string
	ignored      map[string]bool
	dependencies map[string]bool // by folder, as they are asked about
	leftOut      []core.LeftOut
	unignored    []string // files that git ignored, and no longer does
}

// LeavesOut returns the test of whether snapshots leave out a new file, given what git ignored before the work began.
func LeavesOut(root string, ignored []string) func(name string) bool {
	f := filterFor(root, ignored)
	return func(name string) bool { return f.reason(name) != "" }
}

func (w *Workspace) newFilter() *filter { return filterFor(w.Repo.Root, w.mark.Ignored) }

func filterFor(root string, ignored []string) *filter {
	f := &filter{root: root, ignored: make(map[string]bool, len(ignored)), dependencies: map[string]bool{}}
	for _, name := range ignored {
		f.ignored[name] = true
	}
	return f
}

// reason says why a new file on disk stays out, or returns "" if it belongs in the snapshot.
func (f *filter) reason(name string) string {
	if why := f.reasonByName(name); why != "" {
		return why
	}
	info, err := os.Lstat(filepath.Join(f.root, name))
	switch {
	case err != nil || !info.Mode().IsRegular():
		return ""
	case info.Size() > maxFileSize:
		return f.note(name, tooLarge)
	}
	file, err := os.Open(filepath.Join(f.root, name))
	if err != nil {
		return f.note(name, unreadable)
	}
	defer file.Close()
	if head, _ := io.ReadAll(io.LimitReader(file, secret.HeadSize)); secret.InContent(name, head) {
		return f.note(name, looksSecret)
	}
	return ""
}

func (f *filter) reasonByName(name string) string {
	for i, c := range []byte(name) {
		if c != '/' {
			continue
		}
		if f.ignored[name[:i+1]] {
			f.unignored = append(f.unignored, name)
			return f.note(name[:i+1], wasIgnored)
		}
		if f.isDependencyFolder(name[:i]) {
			return f.note(name[:i+1], isDependency)
		}
	}
	switch {
	case f.ignored[name]:
		f.unignored = append(f.unignored, name)
		return f.note(name, wasIgnored)
	case strings.HasSuffix(name, "/"):
		return f.note(name, isNestedRepo)
	case secret.InName(name):
		return f.note(name, looksSecret)
	}
	return ""
}

// note lists a path for the summary. Paths come in order, so a folder's files are together.
func (f *filter) note(name, why string) string {
	if n := len(f.leftOut); n == 0 || f.leftOut[n-1].Path != name {
		f.leftOut = append(f.leftOut, core.LeftOut{Path: name, Why: why})
	}
	return why
}

func (f *filter) isDependencyFolder(dir string) bool {
	answer, asked := f.dependencies[dir]
	if asked {
		return answer
	}
	holds := func(marker string) bool {
		_, err := os.Lstat(filepath.Join(f.root, dir, marker))
		return err == nil
	}
	switch path.Base(dir) {
	case "node_modules", "bower_components", "jspm_packages", ".pnpm-store", ".venv", "site-packages", "__pycache__", ".tox", ".gradle", ".terraform":
		answer = true
	case "vendor":
		answer = holds("autoload.php") || holds("bundle") // Go's vendor folder is meant to be committed
	default:
		answer = holds("pyvenv.cfg") || holds("CACHEDIR.TAG")
	}
	f.dependencies[dir] = answer
	return answer
}
