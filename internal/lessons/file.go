package lessons

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"hench/internal/atomicfile"
	"hench/internal/secret"
	"hench/internal/settings"
)

const (
	formatVersion = 1
	lockTimeout   = 2 * time.Second
	maxFileSize   = 256 << 10
)

const header = `# What agents have learned about this repo, one lesson a line. hench puts these in later briefs.
# Add, reword or delete lines as you like. Yours come first, and one that you delete stays out.

`

// File keeps the lessons in a text file that the user may edit at any time. Several runs may share it.
type File struct{ Path string }

// state is saved beside the file. It lists the lines that hench wrote, so that the user's lines need no marks.
type state struct {
	FormatVersion int      `json:"formatVersion"`
	Written       []string `json:"written"`
	Deleted       []string `json:"deleted"`
}

func (f File) statePath() string { return strings.TrimSuffix(f.Path, filepath.Ext(f.Path)) + ".json" }

// Read returns the lessons. It creates no file where there are none.
func (f File) Read() (Set, error) {
	if _, err := os.Stat(f.statePath()); err == nil {
		unlock, err := f.lock()
		if err == nil { // a reader with no right to write there goes on without the lock
			defer unlock()
		}
	}
	_, set, err := f.read()
	return set, err
}

// Add saves the lessons that one attempt has reported, and returns those that are new to the file.
func (f File) Add(reported []string, secrets *secret.Redactor) (added []string, err error) {
	if err := os.MkdirAll(filepath.Dir(f.Path), 0o777); err != nil {
		return nil, err
	}
	unlock, err := f.lock()
	if err != nil {
		return nil, err
	}
	defer unlock()
	text, before, err := f.read()
	if err != nil {
		return nil, err
	}
	after := before.Learn(reported, secrets)
	if slices.Equal(after.Learned, before.Learned) {
		return nil, nil
	}
	added = without(after.Learned, before.Learned)
	dropped := without(before.Learned, after.Learned)
	data, err := json.Marshal(state{formatVersion, after.Learned, after.Deleted})
	if err != nil {
		return nil, err
	}
	path := f.Path
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target // writing the target keeps a symbolic link intact
	}
	// The file is written before the state.
	// After a crash between the two, a new line then counts as the user's, and not as deleted.
	if len(added)+len(dropped) > 0 {
		if err := atomicfile.Write(path, []byte(rewrite(text, dropped, added)), 0o666); err != nil {
			return nil, err
		}
	}
	return added, atomicfile.WriteUnsynced(f.statePath(), data, 0o666)
}

// ResetIfRemoved forgets which lessons were deleted, if the user has removed the whole file.
func (f File) ResetIfRemoved() {
	if _, err := os.Lstat(f.Path); errors.Is(err, fs.ErrNotExist) {
		_ = os.Remove(f.statePath()) // the state may not exist
	}
}

func (f File) lock() (unlock func(), err error) {
	ctx, cancel := context.WithTimeout(context.Background(), lockTimeout)
	defer cancel()
	lock := flock.New(f.statePath() + ".lock")
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return nil, fmt.Errorf("lock %s: %w", lock.Path(), err)
	}
	return func() { _ = lock.Close() }, nil
}

func (f File) read() (text string, set Set, err error) {
	if info, err := os.Stat(f.Path); err == nil && info.Size() > maxFileSize {
		return "", Set{}, fmt.Errorf("%s is over %d KiB; shorten it, or delete it to start afresh", f.Path, maxFileSize>>10)
	}
	text, err = settings.ReadText(f.Path)
	if errors.Is(err, fs.ErrNotExist) {
		text = header
	} else if err != nil {
		return "", Set{}, err
	}
	var known state
	data, _ := os.ReadFile(f.statePath())
	if json.Unmarshal(data, &known) != nil || known.FormatVersion != formatVersion {
		known = state{} // then every line counts as the user's
	}

	var listed []string
	for _, line := range splitLines(text) {
		if lesson := lessonIn(line); lesson != "" {
			listed = append(listed, lesson)
		}
	}
	gone := without(known.Written, listed)
	return text, Set{
		Own:     without(listed, known.Written),
		Learned: without(known.Written, gone),
		Deleted: last(append(known.Deleted, gone...), maxDeleted),
	}, nil
}

func splitLines(text string) []string {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	return slices.Collect(strings.Lines(text))
}

// lessonIn returns the lesson on a line, or "" for a blank line, a heading or a comment.
func lessonIn(line string) string {
	if line = strings.TrimSpace(line); strings.HasPrefix(line, "#") || strings.HasPrefix(line, "<!--") {
		return ""
	}
	return oneLine(line)
}

// rewrite takes some lessons out of a file's text and adds others at its end. The rest stays as it is.
func rewrite(text string, dropped, added []string) string {
	var out strings.Builder
	for _, line := range splitLines(text) {
		if !slices.Contains(dropped, lessonIn(line)) {
			out.WriteString(strings.TrimSuffix(line, "\n") + "\n")
		}
	}
	for _, lesson := range added {
		out.WriteString("- " + lesson + "\n")
	}
	if strings.Contains(text, "\r\n") {
		return strings.ReplaceAll(out.String(), "\n", "\r\n")
	}
	return out.String()
}

func without(list, others []string) []string {
	return slices.DeleteFunc(slices.Clone(list), func(item string) bool { return slices.Contains(others, item) })
}
