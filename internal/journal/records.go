package journal

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"hench/internal/atomicfile"
	"hench/internal/secret"
)

// The files of a record's folder.
const (
	RecordFile     = "run.json"
	BriefFile      = "brief.md"
	TranscriptFile = "transcript.jsonl"

	ReviewBriefFile      = "review.md"
	ReviewTranscriptFile = "review.jsonl"
)

// Records is the store of a repository's attempts, a folder for each.
type Records struct {
	Dir string
	// LinkDir, if set, is a folder in the checkout that has a link to each record.
	LinkDir string
	// Secrets are kept out of all that is written.
	Secrets *secret.Redactor
}

// RecordsIn returns the store under hench's folder in git's common directory.
func RecordsIn(stateDir string) Records { return Records{Dir: filepath.Join(stateDir, "records")} }

// Path is where one of a record's files is.
func (s Records) Path(id, file string) string { return filepath.Join(s.Dir, id, file) }

// Create starts a record with its brief, and opens its transcript.
func (s Records) Create(r *Record, brief string) (*LineFile, error) {
	transcript, err := OpenLines(s.Path(r.ID, TranscriptFile), MaxTranscript)
	if err != nil {
		return nil, err
	}
	transcript.RedactOnClose(s.Secrets)
	// Readers skip a folder until it has its run.json, so the brief need not be
	// written atomically.
	if err = os.WriteFile(s.Path(r.ID, BriefFile), []byte(s.Secrets.Replace(brief)), 0o666); err == nil {
		err = s.Save(r)
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(filepath.Join(s.Dir, r.ID)), transcript.Close())
	}
	if s.LinkDir != "" {
		Link(filepath.Join(s.Dir, r.ID), filepath.Join(s.LinkDir, r.ID))
	}
	return transcript, nil
}

// OpenReview keeps a reviewer's prompt beside the record, and opens its transcript.
func (s Records) OpenReview(id, prompt string) (*LineFile, error) {
	if err := atomicfile.WriteUnsynced(s.Path(id, ReviewBriefFile), []byte(s.Secrets.Replace(prompt)), 0o666); err != nil {
		return nil, err
	}
	transcript, err := OpenLines(s.Path(id, ReviewTranscriptFile), MaxTranscript)
	if err == nil {
		transcript.RedactOnClose(s.Secrets)
	}
	return transcript, err
}

// Save writes a record's run.json.
func (s Records) Save(r *Record) error {
	r.FormatVersion = FormatVersion
	if r.ToolCalls == nil {
		r.ToolCalls = []ToolCall{}
	}
	data, err := json.MarshalIndent(secret.Redact(s.Secrets, r), "", "  ")
	if err != nil {
		return err
	}
	return atomicfile.WriteUnsynced(s.Path(r.ID, RecordFile), append(data, '\n'), 0o666)
}

// Load reads a record, which may be one of n-dx's.
func (s Records) Load(id string) (*Record, error) {
	path := s.Path(id, RecordFile)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) && s.LinkDir != "" {
		if r, err := s.loadLegacy(id); !errors.Is(err, fs.ErrNotExist) {
			return r, err
		}
	}
	if err != nil {
		return nil, fmt.Errorf("read the record %q: %w", id, err)
	}
	var r Record
	if err := json.Unmarshal(data, &r); err != nil {
		return nil, fmt.Errorf("%s is not a record: %w", path, err)
	}
	if r.FormatVersion > FormatVersion {
		return nil, fmt.Errorf("%s has format version %d; upgrade hench to read it", path, r.FormatVersion)
	}
	return &r, nil
}

// Outline is Load without the tool calls, which take most of a record's memory.
func (s Records) Outline(id string) (*Record, error) {
	r, err := s.Load(id)
	if err == nil {
		r.ToolCalls = []ToolCall{}
	}
	return r, err
}

// Outlines returns every record without its tool calls, oldest first. It calls
// warn for each record that cannot be read.
func (s Records) Outlines(warn func(string)) ([]*Record, error) {
	ids, err := s.Match("")
	records, faults := make([]*Record, len(ids)), make([]error, len(ids))
	var readers sync.WaitGroup
	count := runtime.GOMAXPROCS(0)
	for first := range count {
		readers.Go(func() {
			for i := first; i < len(ids); i += count {
				records[i], faults[i] = s.Outline(ids[i])
			}
		})
	}
	readers.Wait()
	for _, fault := range faults {
		if fault != nil && !errors.Is(fault, fs.ErrNotExist) {
			warn(fault.Error())
		}
	}
	records = slices.DeleteFunc(records, func(r *Record) bool { return r == nil })
	slices.SortFunc(records, func(a, b *Record) int { return cmp.Or(a.StartedAt.Compare(b.StartedAt), a.Attempt-b.Attempt) })
	return records, err
}

// Match lists the ids that start with prefix, including those of n-dx's
// records.
func (s Records) Match(prefix string) ([]string, error) {
	ids, err := s.ownIDs()
	return slices.DeleteFunc(append(ids, s.legacyIDs()...), func(id string) bool { return !strings.HasPrefix(id, prefix) }), err
}

func (s Records) ownIDs() ([]string, error) {
	entries, err := os.ReadDir(s.Dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var ids []string
	for _, entry := range entries {
		if entry.IsDir() {
			ids = append(ids, entry.Name())
		}
	}
	return ids, err
}

// Latest returns up to n records, newest first. It calls warn for each record
// that cannot be read.
func (s Records) Latest(n int, warn func(string)) ([]*Record, error) {
	ids, err := s.Match("")
	// A brief is written once, at the start, so its time orders the records without reading each.
	started := make(map[string]time.Time, len(ids))
	for _, id := range ids {
		if info, err := os.Stat(s.Path(id, BriefFile)); err == nil {
			started[id] = info.ModTime()
		} else {
			started[id] = s.legacyStart(id)
		}
	}
	slices.SortFunc(ids, func(a, b string) int { return started[b].Compare(started[a]) })

	records := []*Record{}
	for i, id := range ids {
		if len(records) >= n && (i == 0 || !started[id].Equal(started[ids[i-1]])) {
			break
		}
		if r, err := s.Load(id); err == nil {
			records = append(records, r)
		} else if !errors.Is(err, fs.ErrNotExist) {
			warn(err.Error())
		}
	}
	slices.SortStableFunc(records, func(a, b *Record) int { return b.StartedAt.Compare(a.StartedAt) })
	return records[:min(n, len(records))], err
}

// Relink makes the checkout's links again if the one to the record id is gone, as it is after a `git clean`.
func (s Records) Relink(id string) {
	if _, err := os.Lstat(filepath.Join(s.LinkDir, id)); err == nil || s.LinkDir == "" {
		return
	}
	ids, _ := s.ownIDs()
	for _, id := range ids {
		Link(filepath.Join(s.Dir, id), filepath.Join(s.LinkDir, id))
	}
}

// Link makes a symbolic link, unless something is already there. The link is
// relative, so that the repo can be moved. Not every system allows links, so a
// failure is ignored.
func Link(target, link string) {
	if rel, err := filepath.Rel(filepath.Dir(link), target); err == nil {
		target = rel
	}
	if errors.Is(os.Symlink(target, link), fs.ErrNotExist) && os.MkdirAll(filepath.Dir(link), 0o777) == nil {
		_ = os.Symlink(target, link)
	}
}
