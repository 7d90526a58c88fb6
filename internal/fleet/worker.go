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
	Dir          string          // for what it keeps of each run; only one worker may use it
	Records      journal.Records // the clone's, for attempts that no run took delivery of
	Clock        engine.Clock
	// Prepare readies the machine for a run, given the target checkout. An error says that it cannot work on that run.
	Prepare func(ctx context.Context, spec *Spec, target *git.Repo, log *journal.Journal) (*Dependencies, error)
	// Recover shelves what a dead worker has left in the clone's slots.
	Recover func(ctx context.Context) ([]slot.Shelf, error)
	// CrashLabel gives the label for the work of an attempt that a crash has cut short.
	CrashLabel func(attempt string) slot.Label
	// Log takes what the machine is doing. It is called concurrently.
	Log func(journal.Event)
	// Tell passes a word to a run. The broker sets it.
	Tell func(run string, control Control) error

	life    context.Context
	quit    context.CancelCauseFunc
	places  map[Need]chan int
	claimed sync.Map   // the items that agents are working on
	proving sync.Mutex // held by the proof that has the places
	mu      sync.Mutex
	rests   map[Need]rest
	runs    map[string]*workerRun // by run
}

// Dependencies is what a machine's own settings make of a run.
type Dependencies struct {
	Run *engine.Run // prepared, and with its slots
	// Agents is a state with nothing but the agents, and the policy on their limits.
	Agents core.State
	// Source opens the backlog in the target checkout, for a request whose ledger is in a folder.
	Source func(request Request, ledger string) (*backlog.Source, error)
	// Pulls is started, and has neither Tasks nor Tell. It is nil unless the run makes pull requests.
	Pulls *pulls.Manager
	// Location is where an agent's commands find the project.
	Location relay.Location
	// Close lets go of the slots, and returns the shelves of the work that they still held.
	Close func() ([]slot.Shelf, error)
}

// ErrCutOff is the cause with which to end an execution whose request has gone, or will go, to another worker.
var ErrCutOff = errors.New("the worker was stopped or cut off")

// Open puts right what a worker that died has left in Dir. The caller closes the worker.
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
	entries, _ := os.ReadDir(w.Dir) // there may be none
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

// ID tells the worker from others of the same name, and is the same when it is started again.
func (w *Worker) ID() string { return w.Name + " " + digest(w.Dir) }

// Ready is for the broker to call once it takes requests for the worker.
func (w *Worker) Ready() {
	w.say(journal.Notice, "%s serves this repo, with slots for %d agents and %d gates", w.Name, w.Slots, w.Gates)
}

// HandOver cuts short the executions under way, so that other workers go on with them.
func (w *Worker) HandOver() { w.quit(ErrCutOff) }

// Close lets go of every run.
func (w *Worker) Close() {
	w.HandOver()
	w.Tidy(func(string) bool { return true })
	_ = os.Remove(w.Dir) // only if it is empty
}

// Tidy lets go of the runs that are over.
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

// enter returns the workerRun of a run, which stays open until the caller leaves it.
func (w *Worker) enter(address Address) *workerRun {
	w.mu.Lock()
	defer w.mu.Unlock()
	r := w.runs[address.Run]
	if r == nil {
		r = &workerRun{Worker: w, address: address, warned: map[string]bool{}}
		r.life, r.end = context.WithCancelCause(w.life)
		w.runs[address.Run] = r
		clear(w.rests) // they were for other runs
	}
	r.executions.Add(1)
	return r
}

// clear shelves the work in a workerRun's folder, keeps the records of it, and removes the folder.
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
	_ = os.CopyFS(filepath.Join(w.Records.Dir, filepath.Base(dir)), os.DirFS(dir)) // a run in this clone may have its own of the attempt
}

func (w *Worker) sayShelved(shelf slot.Shelf) {
	w.say(journal.Notice, "work that the run did not get is on this clone's shelf as %s: %s", shelf.ID, shelf.Title)
}

func (w *Worker) say(kind journal.Kind, format string, args ...any) {
	w.Log(journal.Event{Time: w.Clock.Now(), Kind: kind, Text: fmt.Sprintf(format, args...)})
}

// sleep reports whether the context has outlasted d.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
