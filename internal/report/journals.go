package report

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"hench/internal/core"
	"hench/internal/journal"
	"hench/internal/proc"
)

// Scope chooses runs. The zero value is the latest one.
type Scope struct {
	Run   string // the start of a run's id, or a goal's name
	All   bool
	Since time.Time // runs that were going then or later
}

// ErrNoSuchRun says that Scope.Run does not name one run or goal.
var ErrNoSuchRun = errors.New("does not name one run")

// journalFile holds one backlog run, or a goal with every time that it was resumed.
type journalFile struct {
	path    string
	goal    string
	changed time.Time
}

// journalFiles lists the journals, the last written first.
func (rd Reader) journalFiles() []journalFile {
	var files []journalFile
	state := os.DirFS(rd.StateDir)
	for _, pattern := range []string{"journals/*.jsonl", "goals/*/*/*.log"} {
		names, _ := fs.Glob(state, pattern) // only a bad pattern fails
		for _, name := range names {
			if info, err := fs.Stat(state, name); err == nil {
				file := journalFile{path: filepath.Join(rd.StateDir, name), changed: info.ModTime()}
				if path.Ext(name) == ".log" {
					file.goal = path.Base(path.Dir(name))
				}
				files = append(files, file)
			}
		}
	}
	slices.SortFunc(files, func(a, b journalFile) int { return b.changed.Compare(a.changed) })
	return files
}

func (rd Reader) runs(scope Scope) ([]*Run, error) {
	if scope == (Scope{}) {
		return rd.latestRun()
	}
	type reading struct {
		file journalFile
		runs []*Run
		err  error
	}
	var readings []*reading
	for _, file := range rd.journalFiles() {
		if !file.changed.Before(scope.Since) && (file.goal != "" || strings.HasPrefix(filepath.Base(file.path), scope.Run)) {
			readings = append(readings, &reading{file: file})
		}
	}
	eachAtOnce(readings, 1, func(r *reading) { r.runs, r.err = rd.readRuns(r.file) })

	runs, named := []*Run{}, map[string]bool{}
	for _, found := range readings {
		if found.err != nil {
			return nil, found.err
		}
		for _, run := range found.runs {
			if !run.Ended.Before(scope.Since) && (run.Goal == scope.Run || strings.HasPrefix(run.ID, scope.Run)) {
				runs, named[cmp.Or(run.Goal, run.ID)] = append(runs, run), true
			}
		}
	}
	if scope.Run != "" && len(named) != 1 {
		return nil, fmt.Errorf("%q %w: it matches %d", scope.Run, ErrNoSuchRun, len(named))
	}
	slices.SortStableFunc(runs, func(a, b *Run) int { return a.Began.Compare(b.Began) })
	return runs, nil
}

// latestRun returns a list of one, or of none.
func (rd Reader) latestRun() ([]*Run, error) {
	for _, file := range rd.journalFiles() {
		if found, err := rd.readRuns(file); err != nil || len(found) > 0 {
			return latest(found, 1), err
		}
	}
	return []*Run{}, nil
}

func (rd Reader) readRuns(file journalFile) ([]*Run, error) {
	var runs []*Run
	var newer error
	err := scan(file.path, func(kind journal.Kind, _ []byte) bool {
		return kind != journal.Activity && kind != journal.Spending && kind != journal.ItemStart && kind != journal.Notice
	}, func(e *journal.Event) {
		if e.Kind == journal.RunStart && e.Start != nil {
			runs = append(runs, newRun(file, e))
			if e.FormatVersion > journal.FormatVersion {
				newer = fmt.Errorf("%s has format version %d; upgrade hench to read it", file.path, e.FormatVersion)
			}
		} else if len(runs) > 0 {
			runs[len(runs)-1].apply(e)
		}
	})
	for i, run := range runs {
		err = cmp.Or(err, rd.settle(run, i == len(runs)-1))
	}
	return runs, cmp.Or(newer, err)
}

// settle closes what a run's journal leaves open, because the run is going or has crashed.
func (rd Reader) settle(r *Run, lastInFile bool) error {
	err := scanAttempts(r.file.path, r.open, []journal.Kind{journal.Spending, journal.Activity}, func(a *attempt, e *journal.Event) {
		if call := r.going[spanKey{journal.AgentStart, a.id}]; call != nil && e.Usage != nil && !e.Time.Before(call.began) {
			call.usage = e.Usage.Plus(unknownUsage())
		}
		r.Ended = later(r.Ended, e.Time)
	})
	switch {
	case r.State == Ended:
	case lastInFile && proc.Alive(r.pid):
		r.Ended = later(r.Ended, rd.Now.UTC())
	default:
		r.State = Crashed
	}
	for _, s := range r.going {
		s.ended = r.Ended
		if s.attempt != nil {
			s.attempt.usage = s.attempt.usage.Plus(s.usage)
		}
	}
	for _, a := range r.attempts {
		if r.open[a.id] == nil {
			continue
		}
		if r.State != Running && !r.unfollowed() {
			a.outcome = core.Interrupted
			// Recovery tells the record, not the journal, of a commit that was made just before the crash.
			if record, err := rd.records().Load(a.id); err == nil && a.commit == nil && len(record.Commits) > 0 {
				r.land(a, r.Ended, record.Commits[0], record.Proof)
			}
		}
		r.close(a, r.Ended)
	}
	return err
}

func later(a, b time.Time) time.Time { return slices.MaxFunc([]time.Time{a, b}, time.Time.Compare) }
