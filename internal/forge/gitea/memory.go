package gitea

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sync/semaphore"

	"hench/internal/atomicfile"
	"hench/internal/forge"
)

// listing is what is remembered of the open issues that have one label. Its times are by the server's clock.
type listing struct {
	// Looked is when the last look began. Listed is when the last look that
	// listed every issue began.
	Looked time.Time `json:"looked"`
	Listed time.Time `json:"listed"`
	// Total is how many issues the server's own filter for the label gave.
	Total  int            `json:"total"`
	Issues map[int]*entry `json:"issues"`
}

// entry is what is remembered of an issue.
type entry struct {
	Issue   forge.Issue `json:"issue"` // without WaitsFor
	Updated time.Time   `json:"updated"`
	// Read is the start of the look that last read the issue's timeline. It is
	// zero if the timeline must be read again.
	Read       time.Time `json:"read"`
	LabelEvent int64     `json:"labelEvent"`
	Blockers   []blocker `json:"blockers,omitempty"`

	// WhenLabelled is valid until LabelEvent changes. TextUnknown is valid
	// until the issue changes.
	WhenLabelled *forge.Text `json:"whenLabelled,omitempty"`
	TextUnknown  bool        `json:"textUnknown,omitempty"`
}

type blocker struct {
	forge.IssueRef
	Open bool `json:"open"`
}

// issueMemory caches listings, since Gitea has no conditional requests. A lost
// listing costs requests, and the remembered text of an issue that has since
// been edited.
type issueMemory struct {
	dir, repo string
	// turn guards listings. It is held across requests, so a wait for it must heed a context.
	turn     *semaphore.Weighted
	listings map[string]*listing
}

func newIssueMemory(dir, repo string) *issueMemory {
	return &issueMemory{dir: dir, repo: repo, turn: semaphore.NewWeighted(1), listings: map[string]*listing{}}
}

func (m *issueMemory) lock(ctx context.Context) (unlock func(), err error) {
	return func() { m.turn.Release(1) }, m.turn.Acquire(ctx, 1)
}

func (m *issueMemory) file(label string) string {
	return filepath.Join(m.dir, fmt.Sprintf("gitea-issues-v1-%.16x.json", sha256.Sum256([]byte(m.repo+"\n"+label))))
}

func (m *issueMemory) load(label string) *listing {
	if m.listings[label] == nil {
		m.listings[label] = m.read(label)
	}
	return m.listings[label]
}

func (m *issueMemory) read(label string) *listing {
	if m.dir == "" {
		return &listing{}
	}
	data, _ := os.ReadFile(m.file(label))
	lines := json.NewDecoder(bytes.NewReader(data))
	var kept listing
	if lines.Decode(&kept) != nil || slices.Contains(slices.Collect(maps.Values(kept.Issues)), nil) {
		return &listing{}
	}
	for {
		var line textLine
		if lines.Decode(&line) != nil {
			return &kept
		}
		if e := kept.Issues[line.Number]; e != nil && e.LabelEvent == line.LabelEvent {
			e.WhenLabelled = line.Text
		}
	}
}

// textLine is one issue's text, appended to the listing's file. Saving the
// whole listing for each text would take quadratic time.
type textLine struct {
	Number     int         `json:"number"`
	LabelEvent int64       `json:"labelEvent"`
	Text       *forge.Text `json:"text"`
}

func (m *issueMemory) saveText(label string, e *entry) {
	if m.dir == "" {
		return
	}
	if file, err := os.OpenFile(m.file(label), os.O_WRONLY|os.O_APPEND, 0); err == nil {
		defer file.Close()
		_ = json.NewEncoder(file).Encode(textLine{e.Issue.Number, e.LabelEvent, e.WhenLabelled})
	}
}

func (m *issueMemory) save(label string) {
	if m.dir == "" {
		return
	}
	if data, err := json.Marshal(m.listings[label]); err == nil && os.MkdirAll(m.dir, 0o700) == nil {
		_ = atomicfile.Write(m.file(label), data, 0o600)
	}
}
