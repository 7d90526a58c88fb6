package fleet

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"hench/internal/backlog"
	"hench/internal/backlog/relay"
	"hench/internal/core"
	"hench/internal/engine"
	"hench/internal/git"
	"hench/internal/journal"
	"hench/internal/pulls"
	"hench/internal/slot"
)

// Worker is one machine of a fleet. It serves the runs of one repo, in the slots of its own clone.
type Worker struct {
	Name         string
	Slots, Gates int
	Store        *RemoteStore
	Dir          string          // holds the worker's files for each run; no other worker may use it
	Records      journal.Records // the clone's records, for attempts that never reached their run
	Clock        engine.Clock
	// Prepare sets the machine up for a run, given the target checkout. An
	// error means that the machine cannot work on that run.
	Prepare func(ctx context.Context, spec *Spec, target *git.Repo, log *journal.Journal) (*Dependencies, error)
	// Recover shelves what a dead worker has left in the clone's slots.
	Recover func(ctx context.Context) ([]slot.Shelf, error)
	// CrashLabel gives the label for the work of an attempt that a crash has cut short.
	CrashLabel func(attempt string) slot.Label
	// Log receives the worker's events. It is called concurrently.
	Log func(journal.Event)
	// Tell sends a control to a run. The broker sets it.
	Tell func(run string, control Control) error

	life    context.Context
	quit    context.CancelCauseFunc
	places  map[Need]chan int
	claimed sync.Map   // the items that agents are working on
	proving sync.Mutex // held while a proof occupies the slots
	mu      sync.Mutex
	rests   map[Need]rest
	runs    map[string]*workerRun // by run
}

// Dependencies is what a worker needs for a run, built from the machine's own
// settings.
type Dependencies struct {
	Run *engine.Run // prepared, and with its slots
	// Agents is a state that holds only the agents, and the policy on their
	// limits.
	Agents core.State
	// Source opens the backlog in the target checkout, for a request whose ledger is in a folder.
	Source func(request Request, ledger string) (*backlog.Source, error)
	// Pulls is started, and has neither Tasks nor Tell. It is nil unless the run makes pull requests.
	Pulls *pulls.Manager
	// Location is where an agent's commands find the project.
	Location relay.Location
	// Close releases the slots, and returns the shelves of the work that they
	// still held.
	Close func() ([]slot.Shelf, error)
}

// ErrCutOff is the cause with which to cancel an execution whose request passes
// to another worker.
var ErrCutOff = errors.New("the worker was stopped or cut off")

// Open readies the worker, and recovers what a dead worker has left in Dir. The
// caller must close the worker.
func (w *Worker) Open(ctx context.Context) error {
	w.life, w.quit = context.WithCancelCause(ctx)
	w.runs = map[string]*workerRun{}
	w.rests = map[Need]rest{}
	w.places = map[Need]chan int{NeedsAgent: make(chan int, w.Slots), NeedsGate: make(chan int, w.Gates)}
	for place := 1; place <= w.Slots+w.Gates; place++ {
		if place <= w.Slots {
			w.places[NeedsAgent] <- place
		} else {
			w.places[NeedsGate] <- place
		}
	}
	entries, _ := os.ReadDir(w.Dir) // The folder may not exist.
	for _, entry := range entries {
		if err := w.clear(filepath.Join(w.Dir, entry.Name())); err != nil {
			return fmt.Errorf("recover from a worker that did not finish: %w", err)
		}
	}
	shelves, err := w.Recover(ctx)
	for _, shelf := range shelves {
		w.sayShelved(shelf)
	}
	return err
}

// ID distinguishes the worker from others of the same name. It stays the same
// across restarts.
func (w *Worker) ID() string { return w.Name + " " + digest(w.Dir) }

// Ready logs that the worker takes requests. The broker calls it.
func (w *Worker) Ready() {
	w.say(journal.Notice, "%s serves this repo, with slots for %d agents and %d gates", w.Name, w.Slots, w.Gates)
}

// HandOver cuts short the executions under way, so that other workers go on with them.
func (w *Worker) HandOver() { w.quit(ErrCutOff) }

// Close cuts the executions short, and closes every run.
func (w *Worker) Close() {
	w.HandOver()
	w.Tidy(func(string) bool { return true })
	_ = os.Remove(w.Dir) // This removes the folder only if it is empty.
}

// Tidy closes the runs that are over.
func (w *Worker) Tidy(over func(run string) bool) {
	for _, r := range w.openRuns() {
		if over(r.address.Run) {
			w.mu.Lock()
			delete(w.runs, r.address.Run)
			clear(w.rests)
			w.mu.Unlock()
			if err := r.close(); err != nil {
				w.say(journal.Warning, "%v", err)
			}
		}
	}
}

func (w *Worker) openRuns() (runs []*workerRun) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, r := range w.runs {
		runs = append(runs, r)
	}
	return runs
}

// enter returns the workerRun for an address. It stays open until the caller
// calls executions.Done.
func (w *Worker) enter(address Address) *workerRun {
	w.mu.Lock()
	defer w.mu.Unlock()
	r := w.runs[address.Run]
	if r == nil {
		r = &workerRun{Worker: w, address: address, warned: map[string]bool{}}
		r.life, r.end = context.WithCancelCause(w.life)
		w.runs[address.Run] = r
		clear(w.rests) // The rests were for other runs.
	}
	r.executions.Add(1)
	return r
}

// clear shelves the work in a workerRun's folder, keeps its records, and
// removes the folder.
func (w *Worker) clear(dir string) error {
	isRuns := slices.ContainsFunc([]string{executionsFolder, oldPoolFolder}, func(name string) bool {
		_, err := os.Stat(filepath.Join(dir, name))
		return err == nil
	})
	if !isRuns {
		return nil
	}
	records, _ := filepath.Glob(filepath.Join(dir, executionsFolder, "*", recordsFolder, "*", journal.BriefFile))
	for _, brief := range records {
		w.keepRecord(filepath.Dir(brief))
	}
	ctx := context.Background()
	shelves, err := slot.ClearOldPool(ctx, w.Store.Repo, filepath.Join(dir, oldPoolFolder), w.CrashLabel)
	err = errors.Join(err, removeTarget(ctx, w.Store.Repo, dir))
	for _, shelf := range shelves {
		w.sayShelved(shelf)
	}
	if err != nil {
		return err
	}
	return os.RemoveAll(dir)
}

func (w *Worker) keepRecord(dir string) {
	_ = os.CopyFS(filepath.Join(w.Records.Dir, filepath.Base(dir)), os.DirFS(dir)) // A run in this clone may already have the attempt's record.
}

func (w *Worker) sayShelved(shelf slot.Shelf) {
	w.say(journal.Notice, "work that the run did not get is on this clone's shelf as %s: %s", shelf.ID, shelf.Title)
}

func (w *Worker) say(kind journal.Kind, format string, args ...any) {
	w.Log(journal.Event{Time: w.Clock.Now(), Kind: kind, Text: fmt.Sprintf(format, args...)})
}

// sleep waits for d, and returns false if the context ends first.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
