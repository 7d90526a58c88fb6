package journal

import (
	"cmp"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"hench/internal/core"
)

// n-dx keeps each of its records as one file, ID.json or ID.json.gz, in
// Records.LinkDir.

const (
	maxLegacySize = 256 << 20
	// legacySilence is how long a record that says "running" may go unwritten. n-dx writes it twice a minute.
	legacySilence = 10 * time.Minute
)

// IsLegacy reports whether n-dx wrote the record.
func (r *Record) IsLegacy() bool { return r.FormatVersion == 0 }

// legacyIDs lists n-dx's records.
func (s Records) legacyIDs() []string {
	entries, _ := os.ReadDir(s.LinkDir) // Most projects have no such folder.
	var ids []string
	for _, entry := range entries {
		if id, ok := strings.CutSuffix(strings.TrimSuffix(entry.Name(), ".gz"), ".json"); ok && entry.Type().IsRegular() && !strings.HasPrefix(entry.Name(), ".") {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// readLegacy returns the path of one of n-dx's records, and up to limit bytes of it.
func (s Records) readLegacy(id string, limit int64) (path string, data []byte, err error) {
	path = filepath.Join(s.LinkDir, id+".json")
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		path += ".gz"
		file, err = os.Open(path)
	}
	if err != nil {
		return path, nil, err
	}
	defer file.Close()
	var content io.Reader = file
	if strings.HasSuffix(path, ".gz") {
		if content, err = gzip.NewReader(file); err != nil {
			return path, nil, err
		}
	}
	data, err = io.ReadAll(io.LimitReader(content, limit))
	return path, data, err
}

// legacyStart returns when one of n-dx's records began. It tries the start of
// the file first.
func (s Records) legacyStart(id string) (start time.Time) {
	for _, limit := range []int64{4 << 10, maxLegacySize} {
		_, data, _ := s.readLegacy(id, limit) // Loading the record reports any error.
		start = gjson.GetBytes(data, "startedAt").Time()
		if !start.IsZero() {
			break
		}
	}
	return start
}

// loadLegacy reads the fields that mean the same in both programs' records.
func (s Records) loadLegacy(id string) (*Record, error) {
	path, data, err := s.readLegacy(id, maxLegacySize)
	if err == nil && !gjson.ValidBytes(data) {
		err = errors.New("it is not JSON")
	}
	if err != nil {
		return nil, fmt.Errorf("%s is not a record: %w", path, err)
	}
	fields := gjson.ParseBytes(data).Map()
	r := &Record{
		ID: id, TaskID: core.ItemID(fields["taskId"].Str), TaskTitle: fields["taskTitle"].Str, Attempt: 1,
		StartedAt: fields["startedAt"].Time(), FinishedAt: fields["finishedAt"].Time(), Status: Status(fields["status"].Str),
		Summary: fields["summary"].Str, Error: fields["error"].Str, Turns: int(fields["turns"].Int()), ToolCalls: []ToolCall{},
		Vendor: cmp.Or(fields["vendor"].Str, "claude"), Model: fields["model"].Str, Weight: fields["weight"].Str, ModelSource: fields["modelSource"].Str,
		Branch: fields["branch"].Str, StartHead: fields["startHead"].Str,
	}
	if r.StartedAt.IsZero() || r.Status == "" {
		return nil, fmt.Errorf("%s is not a record: it has no startedAt or no status", path)
	}
	gate := fields["testGate"]
	r.TestGate = TestGate{Ran: gate.Get("ran").Bool(), Passed: gate.Get("passed").Bool(), Command: gate.Get("command").Str}
	// n-dx writes zeros where it has learned nothing.
	var tokens core.Tokens
	if json.Unmarshal([]byte(fields["tokenUsage"].Raw), &tokens) == nil && tokens.Total() > 0 {
		r.TokenUsage = &tokens
	}
	for _, commit := range fields["commits"].Array() {
		r.Commits = append(r.Commits, Commit{SHA: commit.Get("sha").Str, Subject: commit.Get("subject").Str})
	}
	for _, call := range fields["toolCalls"].Array() {
		r.ToolCalls = append(r.ToolCalls, ToolCall{Tool: call.Get("tool").Str, Input: call.Get("input").String(), Output: call.Get("output").String()})
	}
	if r.Status == Running && time.Since(cmp.Or(fields["lastActivityAt"].Time(), r.StartedAt)) > legacySilence {
		r.Status = Cancelled
		r.Outcome = core.Interrupted
	}
	return r, nil
}
