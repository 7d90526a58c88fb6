package clean

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
	"golang.org/x/sync/errgroup"

	"hench/internal/app/project"
	"hench/internal/backlog"
	"hench/internal/core"
	"hench/internal/git"
	"hench/internal/goal"
	"hench/internal/journal"
	"hench/internal/proc"
	"hench/internal/slot"
)

// survey works out a plan.
type survey struct {
	Plan
	*project.Project
	backlog *backlog.Backlog // nil where there is none, or it is unclear which
	before  time.Time

	checkouts []*git.Repo
	slots     []slot.Kept // the slots of every repo on this machine
	underWay  bool        // some checkout has a run that is live, or has yet to be recovered
	pending   []goal.Pending
	openTasks map[core.ItemID]bool
	// stoppedRevisions maps the attempts that `hench revise` would go on from to the ids of their shelves.
	stoppedRevisions map[string]string

	liveAttempts           map[string]bool
	keptAttempts, keptRuns map[string]bool
}

// Survey plans the removal of what is from before a time. It changes nothing.
func Survey(ctx context.Context, p *project.Project, before time.Time, warn func(string)) (*Plan, error) {
	s := &survey{
		Plan: Plan{Remove: []Leftover{}, Keep: []Leftover{}}, Project: p, before: before, pending: goal.AllPending(p.Repo),
		openTasks: map[core.ItemID]bool{}, liveAttempts: map[string]bool{}, keptAttempts: map[string]bool{}, keptRuns: map[string]bool{},
		stoppedRevisions: map[string]string{},
	}
	if p.Tasks != "" || len(p.ObviousTaskFiles()) < 2 {
		var err error
		if s.backlog, err = p.OpenBacklog(project.ReadBacklog); err != nil && !errors.Is(err, project.ErrNoBacklog) {
			return nil, err
		}
	}
	// Live runs are found before the records are read.
	// Otherwise a run that ends in between would leave records that look abandoned.
	if err := s.findCheckouts(ctx); err != nil {
		return nil, fmt.Errorf("list the repo's checkouts: %w", err)
	}
	var records []*journal.Record
	var shelves []slot.Shelf
	var reading errgroup.Group
	reading.Go(s.findOpenTasks)
	reading.Go(func() (err error) { records, err = s.records().Outlines(warn); return err })
	reading.Go(func() (err error) { shelves, err = slot.Shelves(ctx, s.Repo); return err })
	if err := reading.Wait(); err != nil {
		return nil, err
	}
	s.findStoppedRevisions(records, shelves)
	s.surveyRecords(records)
	s.surveyShelves(ctx, shelves)
	if err := s.surveyBackups(ctx); err != nil {
		return nil, err
	}
	if err := s.surveyForge(ctx); err != nil {
		return nil, fmt.Errorf("look at the forge's cache: %w", err)
	}
	s.surveyJournals()
	s.surveyLeftOut()
	s.surveyWorktrees(ctx)
	s.surveySlots(ctx)
	return &s.Plan, nil
}

func (s *survey) findCheckouts(ctx context.Context) error {
	s.underWay = s.HasRuns()
	if folder, err := slot.Folder(); err == nil { // without such a folder there are no slots
		s.slots = slot.List(folder)
	}
	worktrees, err := s.Repo.Worktrees(ctx)
	for _, path := range slices.Sorted(maps.Keys(worktrees)) {
		if slices.ContainsFunc(s.slots, func(k slot.Kept) bool { return filepath.Dir(path) == k.Dir }) {
			continue
		}
		if repo, err := git.Open(ctx, path); err == nil { // a bare repository is listed too
			s.checkouts = append(s.checkouts, repo)
			s.underWay = s.underWay || project.Busy(repo) || s.In(repo).Crashed()
		}
	}
	return err
}

func (s *survey) isLive(pid int) bool { return s.underWay && proc.Alive(pid) }

// records returns the store of hench's own records.
// It has no folder of links, so n-dx's records are never removed.
func (s *survey) records() journal.Records { return journal.RecordsIn(s.StateDir()) }

func (s *survey) surveyRecords(records []*journal.Record) {
	for _, r := range records {
		live := s.isLive(r.PID) || r.Status == journal.Running && (s.underWay || proc.Alive(r.PID))
		s.liveAttempts[r.ID] = live
		isOld := cmp.Or(r.FinishedAt, r.StartedAt).Before(s.before)
		isHenchs := uuid.Validate(r.ID) == nil
		isNeeded := live || s.openTasks[r.TaskID] || s.stoppedRevisions[r.ID] != ""
		if isNeeded || !isOld || !isHenchs {
			s.keptAttempts[r.ID] = true
			s.keptRuns[r.RunID] = true
			continue
		}
		s.Usage = s.Usage.Plus(r.Usage())
		s.Remove = append(s.Remove, Leftover{Kind: Record, Name: r.ID, About: r.TaskTitle, remove: func() error {
			return errors.Join(s.unlink(r.ID), os.RemoveAll(s.records().Path(r.ID, "")))
		}})
	}
}

// unlink removes a record's link from every checkout.
func (s *survey) unlink(id string) (err error) {
	for _, repo := range s.checkouts {
		link := filepath.Join(repo.Root, s.Prefix, s.Layout.Runs(), id)
		if _, notLink := os.Readlink(link); notLink == nil {
			err = errors.Join(err, os.Remove(link))
		}
	}
	return err
}

func (s *survey) surveyShelves(ctx context.Context, shelves []slot.Shelf) {
	for _, shelf := range shelves {
		if !shelf.Time.Before(s.before) {
			continue
		}
		item := Leftover{Kind: Shelf, Name: shelf.ID, About: shelf.Title + " (" + shelf.Reason + ")", remove: func() error { return s.Repo.DeleteRef(ctx, shelf.Ref) }}
		s.add(item, s.whyShelfStays(shelf))
	}
}

func (s *survey) whyShelfStays(shelf slot.Shelf) string {
	for _, run := range s.pending {
		if slices.Contains(run.Shelves, string(shelf.Commit)) {
			return "the goal " + run.Run + " goes on from it"
		}
	}
	live, known := s.liveAttempts[shelf.Attempt]
	switch {
	case s.openTasks[shelf.Item]:
		return "its task is still open: " + shelf.Title
	case s.stoppedRevisions[shelf.Attempt] == shelf.ID:
		return "the same `hench revise` goes on from it: " + shelf.Title
	case live || !known && s.underWay:
		return "a run that is under way may use it"
	default:
		return ""
	}
}

// surveyBackups plans to remove old copies of the backlog.
// It keeps all of them while a run is under way, since recovery may need one.
func (s *survey) surveyBackups(ctx context.Context) error {
	if s.underWay {
		return nil
	}
	refs, err := s.Repo.Refs(ctx, slot.BackupRefs)
	for _, ref := range refs {
		if ref.Time.Before(s.before) {
			s.add(Leftover{Kind: Backup, Name: ref.Name, remove: func() error { return s.Repo.DeleteRef(ctx, ref.Name) }}, "")
		}
	}
	return err
}

func (s *survey) add(item Leftover, whyKept string) {
	if whyKept == "" {
		s.Remove = append(s.Remove, item)
		return
	}
	item.About = whyKept
	s.Keep = append(s.Keep, item)
}

func (s *survey) surveyJournals() {
	for _, entry := range entriesOf(s.JournalsDir()) {
		run, isJournal := strings.CutSuffix(entry.Name(), ".jsonl")
		if !isJournal || uuid.Validate(run) != nil || s.keptRuns[run] || !entry.ModTime().Before(s.before) {
			continue
		}
		for first := range journal.ReadFrom(entry.path, 0) {
			if !s.isLive(first.PID) {
				s.add(Leftover{Kind: Journal, Name: run, remove: func() error {
					return errors.Join(os.RemoveAll(s.LogPath(run)), os.Remove(entry.path)) // a detached run has a log
				}}, "")
			}
			break
		}
	}
}

func (s *survey) surveyLeftOut() {
	for _, entry := range entriesOf(s.LeftOutDir()) {
		if id := entry.Name(); uuid.Validate(id) == nil && !s.keptAttempts[id] && entry.ModTime().Before(s.before) {
			s.add(Leftover{Kind: LeftOut, Name: entry.path, About: "files that an attempt made and no commit holds", remove: func() error { return os.RemoveAll(entry.path) }}, "")
		}
	}
}

type stateEntry struct {
	fs.FileInfo
	path string
}

// entriesOf lists a folder that need not exist.
func entriesOf(dir string) []stateEntry {
	entries, _ := os.ReadDir(dir)
	var found []stateEntry
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			found = append(found, stateEntry{info, filepath.Join(dir, entry.Name())})
		}
	}
	return found
}
