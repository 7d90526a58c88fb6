package cli

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/tidwall/gjson"

	"hench/internal/backlog"
	"hench/internal/backlog/taskfile"
	"hench/internal/core"
	"hench/internal/engine"
	"hench/internal/git"
	"hench/internal/goal"
	"hench/internal/journal"
	"hench/internal/proc"
	"hench/internal/workspace"
)

// The kinds of leftover.
const (
	oldRecord   = "record"
	oldJournal  = "journal"
	oldShelf    = "shelf"
	oldLeftOut  = "left-out"
	oldWorktree = "worktree"
)

// cleanup is what `hench clean` has found.
type cleanup struct {
	Remove []leftover `json:"remove"`
	Keep   []leftover `json:"keep"`  // old shelves and worktrees that are still needed
	Usage  core.Usage `json:"usage"` // of the records to remove
	// Removed is false where the list was only shown.
	Removed bool `json:"removed"`
}

// leftover is something that a run made.
type leftover struct {
	Kind   string `json:"kind"`
	Name   string `json:"name"`
	About  string `json:"about,omitempty"` // what it holds, or why it is kept
	remove func() error
}

// cleanupSurvey works out a cleanup.
type cleanupSurvey struct {
	cleanup
	*project
	before time.Time

	checkouts []*git.Repo
	underWay  bool // some checkout has a run that is live, or has yet to be recovered
	pending   []goal.Pending
	openTasks map[core.ItemID]bool

	liveAttempts           map[string]bool
	keptAttempts, keptRuns map[string]bool
}

func planCleanup(ctx context.Context, p *project, before time.Time, warn func(string)) (*cleanup, error) {
	s := &cleanupSurvey{
		cleanup: cleanup{Remove: []leftover{}, Keep: []leftover{}}, project: p, before: before, pending: goal.AllPending(p.repo),
		openTasks: map[core.ItemID]bool{}, liveAttempts: map[string]bool{}, keptAttempts: map[string]bool{}, keptRuns: map[string]bool{},
	}
	if err := errors.Join(s.findCheckouts(ctx), s.findOpenTasks()); err != nil {
		return nil, err
	}
	if err := errors.Join(s.surveyRecords(warn), s.surveyShelves(ctx)); err != nil {
		return nil, err
	}
	s.surveyJournals()
	s.surveyLeftOut()
	s.surveyWorktrees(ctx)
	return &s.cleanup, nil
}

func (s *cleanupSurvey) findCheckouts(ctx context.Context) error {
	worktrees, err := s.repo.Worktrees(ctx)
	for _, path := range slices.Sorted(maps.Keys(worktrees)) {
		if repo, err := git.Open(ctx, path); err == nil { // a bare repository is listed too
			s.checkouts = append(s.checkouts, repo)
			s.underWay = s.underWay || engine.Busy(repo) || engine.Crashed(repo)
		}
	}
	return err
}

// findOpenTasks counts a task of another project, branch or task file as open for as long as it is on a ledger.
func (s *cleanupSurvey) findOpenTasks() error {
	closed, ownLedger := map[core.ItemID]bool{}, ""
	if s.tasks != "" || len(s.obviousTaskFiles()) < 2 {
		var err error
		if ownLedger, err = s.readStatuses(closed); err != nil && !errors.Is(err, errNoBacklog) {
			return err
		}
	}
	ledgers := []string{"tasks"}
	for _, file := range s.stateEntries(taskfile.StateFolder) {
		ledgers = append(ledgers, filepath.Join(taskfile.StateFolder, file.Name(), "tasks"))
	}
	for _, ledger := range ledgers {
		for _, entry := range s.stateEntries(ledger) {
			data, _ := os.ReadFile(entry.path) // its task may just have landed
			// Ids repeat between task files, so a status speaks only for its own backlog's ledger.
			if id := core.ItemID(gjson.GetBytes(data, "task").Str); id != "" && (!closed[id] || filepath.Dir(entry.path) != ownLedger) {
				s.openTasks[id] = true
			}
		}
	}
	return nil
}

// readStatuses sorts the project's own tasks into open and closed, and returns the folder of their ledger.
func (s *cleanupSurvey) readStatuses(closed map[core.ItemID]bool) (ledger string, _ error) {
	b, err := s.openBacklog(readBacklog)
	if err != nil {
		return "", err
	}
	view, err := b.View()
	if err != nil {
		return "", err
	}
	var visit func([]*backlog.Task)
	visit = func(tasks []*backlog.Task) {
		for _, task := range tasks {
			closed[task.ID] = view.Status(task).Closed()
			s.openTasks[task.ID] = !closed[task.ID]
			visit(task.Children)
		}
	}
	visit(view.Roots())
	return b.Ledger.Dir, nil
}

func (s *cleanupSurvey) isLive(pid int) bool { return s.underWay && proc.Alive(pid) }

func (s *cleanupSurvey) surveyRecords(warn func(string)) error {
	store := journal.RecordsIn(s.stateDir()) // with no folder of links, it sees none of n-dx's
	records, err := store.Outlines(warn)
	for _, r := range records {
		live := s.isLive(r.PID) || s.underWay && r.Status == journal.Running
		s.liveAttempts[r.ID] = live
		if live || s.openTasks[r.TaskID] || !cmp.Or(r.FinishedAt, r.StartedAt).Before(s.before) || uuid.Validate(r.ID) != nil {
			s.keptAttempts[r.ID], s.keptRuns[r.RunID] = true, true
			continue
		}
		s.Usage = s.Usage.Plus(r.Usage())
		s.Remove = append(s.Remove, leftover{oldRecord, r.ID, r.TaskTitle, func() error {
			return errors.Join(s.unlink(r.ID), os.RemoveAll(store.Path(r.ID, "")))
		}})
	}
	return err
}

// unlink removes a record's link from every checkout.
func (s *cleanupSurvey) unlink(id string) (err error) {
	for _, repo := range s.checkouts {
		link := filepath.Join(repo.Root, s.prefix, s.layout.Runs(), id)
		if _, notLink := os.Readlink(link); notLink == nil {
			err = errors.Join(err, os.Remove(link))
		}
	}
	return err
}

func (s *cleanupSurvey) surveyShelves(ctx context.Context) error {
	shelves, err := workspace.Shelves(ctx, s.repo)
	for _, shelf := range shelves {
		if !shelf.Time.Before(s.before) {
			continue
		}
		item := leftover{oldShelf, shelf.ID, shelf.Title + " (" + shelf.Reason + ")", func() error { return s.repo.DeleteRef(ctx, shelf.Ref) }}
		s.add(item, s.whyShelfStays(shelf))
	}
	return err
}

func (s *cleanupSurvey) whyShelfStays(shelf workspace.Shelf) string {
	for _, run := range s.pending {
		if slices.Contains(run.Shelves, string(shelf.Commit)) {
			return "the goal " + run.Run + " goes on from it"
		}
	}
	live, known := s.liveAttempts[shelf.Attempt]
	switch {
	case s.openTasks[shelf.Item]:
		return "its task is still open: " + shelf.Title
	case live || !known && s.underWay:
		return "a run that is under way may use it"
	default:
		return ""
	}
}

func (s *cleanupSurvey) add(item leftover, whyKept string) {
	if whyKept == "" {
		s.Remove = append(s.Remove, item)
		return
	}
	item.About = whyKept
	s.Keep = append(s.Keep, item)
}

func (s *cleanupSurvey) surveyJournals() {
	for _, entry := range s.stateEntries("journals") {
		run, isJournal := strings.CutSuffix(entry.Name(), ".jsonl")
		if !isJournal || uuid.Validate(run) != nil || s.keptRuns[run] || !entry.ModTime().Before(s.before) {
			continue
		}
		for first := range journal.ReadFrom(entry.path, 0) {
			if !s.isLive(first.PID) {
				s.add(leftover{oldJournal, run, "", func() error {
					return errors.Join(os.RemoveAll(strings.TrimSuffix(entry.path, ".jsonl")+".log"), os.Remove(entry.path)) // a detached run has a log
				}}, "")
			}
			break
		}
	}
}

func (s *cleanupSurvey) surveyLeftOut() {
	for _, entry := range s.stateEntries("left-out") {
		if id := entry.Name(); uuid.Validate(id) == nil && !s.keptAttempts[id] && entry.ModTime().Before(s.before) {
			s.add(leftover{oldLeftOut, entry.path, "files that an attempt made and no commit holds", func() error { return os.RemoveAll(entry.path) }}, "")
		}
	}
}

type stateEntry struct {
	fs.FileInfo
	path string
}

// stateEntries lists one of the state folder's folders, which need not exist.
func (s *cleanupSurvey) stateEntries(folder string) []stateEntry {
	dir := filepath.Join(s.stateDir(), folder)
	entries, _ := os.ReadDir(dir)
	var found []stateEntry
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			found = append(found, stateEntry{info, filepath.Join(dir, entry.Name())})
		}
	}
	return found
}
