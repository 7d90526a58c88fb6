// Package rank finds the files of a checkout that a piece of work is likely to change.
package rank

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"hench/internal/git"
)

// Index knows the words of a checkout's files and of its recent commits. It is safe for concurrent use.
type Index struct {
	repo   *git.Repo
	hidden []string

	// updating lets one update run at a time.
	// Only its holder writes the fields below, so the holder reads them without mu, and delays queries only while it writes.
	updating sync.Mutex
	head     git.Hash // as of the last update; empty if that failed, or there was no commit
	ignored  map[string]bool
	unsaved  int // files and commits that the cache lacks

	mu sync.RWMutex
	contents
	numbers map[string]int // the number of each file that is not dropped, by path
	history history
}

// contents holds the files and the indexes of their texts and paths. A file has the same number in all three.
type contents struct {
	Files      []file
	Text, Path field
}

type file struct {
	Path    string // empty once the file is dropped
	Version string // the file's blob id, or else its size and time
	Kind    kind
	Subject term
}

// New returns an empty index, which Refresh fills. It never lists the hidden files and folders,
// which are given from the repo's root.
func New(repo *git.Repo, hidden []string) *Index { return &Index{repo: repo, hidden: hidden} }

// Refresh brings the index up to date with the work tree and the history,
// reading only what neither it nor the cache holds.
func (x *Index) Refresh(ctx context.Context) error {
	x.updating.Lock()
	defer x.updating.Unlock()
	return x.refresh(ctx)
}

func (x *Index) refresh(ctx context.Context) error {
	var others sync.WaitGroup
	defer others.Wait()
	loaded := sync.OnceFunc(x.load)
	others.Go(loaded)
	others.Go(func() { x.refreshHistory(ctx, loaded) })

	// HEAD is read first, so that the next CatchUp takes in a commit that lands during the listing.
	x.head = ""
	head, err := x.repo.Resolve(ctx, "HEAD")
	if err != nil {
		return fmt.Errorf("resolve HEAD: %w", err)
	}
	began := time.Now()
	listing, err := x.repo.ListFiles(ctx)
	if err != nil {
		return fmt.Errorf("list the checkout's files: %w", err)
	}
	loaded()
	x.ignored = listing.Ignored
	var gone []string
	for name := range x.numbers {
		if _, listed := listing.Files[name]; !listed || x.isHidden(name) {
			gone = append(gone, name)
		}
	}
	var stale []staleFile
	for name, blob := range listing.Files {
		version := string(blob)
		number, known := x.numbers[name]
		if known && blob == "" {
			version = stampOf(statUnlinked(x.repo.Root, name))
		}
		if (!known || x.Files[number].Version != version) && x.mayIndex(name) {
			stale = append(stale, staleFile{name, blob})
		}
	}
	if err := x.update(ctx, gone, stale, began); err != nil {
		return err
	}
	x.head = head
	return nil
}

// CatchUp indexes the files that commits have changed since the last update.
// It does not index their messages, or uncommitted edits. It starts one process and reads only those files.
// It falls back to Refresh if the ignore rules have changed, or HEAD has moved back or to another line of history.
func (x *Index) CatchUp(ctx context.Context) error {
	x.updating.Lock()
	defer x.updating.Unlock()
	if x.head == "" {
		return x.refresh(ctx)
	}
	move, forward, err := x.repo.LogSince(ctx, x.head)
	// After an error, such as a commit that has been pruned, a listing may still work.
	if err != nil || !forward || slices.ContainsFunc(move.Paths, isIgnoreFile) {
		return x.refresh(ctx)
	}
	var stale []staleFile
	for _, name := range move.Paths {
		if x.mayIndex(name) {
			stale = append(stale, staleFile{name: strings.Clone(name)}) // the copy lets git's output be freed
		}
	}
	if err := x.update(ctx, nil, stale, time.Time{}); err != nil {
		return err
	}
	x.head = move.Head
	return nil
}

func isIgnoreFile(name string) bool { return path.Base(name) == ".gitignore" }

func (x *Index) mayIndex(name string) bool {
	return !x.ignored[name] && !x.isHidden(name) && !isLeftOut(name)
}

func (x *Index) isHidden(name string) bool {
	return slices.ContainsFunc(x.hidden, func(hidden string) bool {
		rest, under := strings.CutPrefix(name, strings.TrimSuffix(hidden, "/"))
		return under && (rest == "" || rest[0] == '/')
	})
}

// staleFile is a file that must be read again. Its blob is set if git says that the file is unmodified.
type staleFile struct {
	name string
	blob git.Hash
}

// update drops the files that are gone, and reads the stale ones, which git listed at the given time.
func (x *Index) update(ctx context.Context, gone []string, stale []staleFile, listed time.Time) error {
	x.mu.Lock()
	for _, name := range gone {
		x.drop(name)
	}
	x.unsaved += len(gone) + len(stale)
	if len(x.Files) > 2*len(x.numbers)+1000 { // a long run must not grow without end
		x.pack()
	}
	x.mu.Unlock()

	var taken atomic.Int64
	work := func() {
		for i := int(taken.Add(1)); i <= len(stale) && ctx.Err() == nil; i = int(taken.Add(1)) {
			x.read(stale[i-1], listed)
		}
	}
	const filesPerWorker = 16
	var workers sync.WaitGroup
	for range min(len(stale)/filesPerWorker, runtime.GOMAXPROCS(0)-1) {
		workers.Go(work)
	}
	work()
	workers.Wait()
	return ctx.Err()
}

// read indexes one file. It reads from the disk and not from git, which might have to fetch or unpack the blob.
func (x *Index) read(s staleFile, listed time.Time) {
	f := file{Path: s.name, Version: string(s.blob), Kind: kindOf(s.name)}
	f.Subject, _ = subjectOf(s.name)
	var info fs.FileInfo
	if s.blob != "" {
		info, _ = os.Lstat(filepath.Join(x.repo.Root, s.name))
	}
	if info == nil || info.ModTime().After(listed) { // the file may no longer match the blob
		info = statUnlinked(x.repo.Root, s.name)
		f.Version = stampOf(info)
	}
	// A file with no text is kept, with no terms, so that it is not read again.
	var inText, inPath counts
	if info != nil {
		if text := readText(x.repo.Root, s.name, info); text != "" {
			inText, inPath = countTerms(text), countTerms(strings.TrimSuffix(s.name, path.Ext(s.name)))
		}
	}

	x.mu.Lock()
	defer x.mu.Unlock()
	x.drop(s.name)
	x.numbers[s.name] = len(x.Files)
	x.Files = append(x.Files, f)
	x.Text.add(inText)
	x.Path.add(inPath)
}

func (x *Index) drop(name string) {
	if number, known := x.numbers[name]; known {
		delete(x.numbers, name)
		x.Files[number] = file{}
		x.Text.drop(number)
		x.Path.drop(number)
	}
}

func (x *Index) hasText(number int) bool { return x.Text.Lengths[number] > 0 }

// pack removes the files that were dropped, and renumbers the rest.
func (x *Index) pack() {
	var kept []int
	var files []file
	for number, f := range x.Files {
		if f.Path != "" {
			kept, files = append(kept, number), append(files, f)
		}
	}
	x.setContents(contents{files, x.Text.packed(kept), x.Path.packed(kept)})
}

func (x *Index) setContents(c contents) {
	x.contents = c
	x.numbers = make(map[string]int, len(c.Files))
	for number, f := range c.Files {
		x.numbers[f.Path] = number
	}
}
