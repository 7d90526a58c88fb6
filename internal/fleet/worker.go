package fleet

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"hench/internal/core"
	"hench/internal/engine"
	"hench/internal/git"
	"hench/internal/journal"
	"hench/internal/workspace"
)

// Worker is one machine of a fleet. It serves the runs of one repo, from worktrees of its own clone.
type Worker struct {
	Name         string
	Slots, Gates int
	Depot        *Depot
	Dir          string          // for its worktrees; only one worker may use it
	Records      journal.Records // the clone's, for attempts that no run took delivery of
	Clock        engine.Clock
	// Equip readies the machine for a run, with a pool in dir. An error says that it cannot work on that run.
	Equip func(ctx context.Context, spec *Spec, dir string, tip git.Hash, log *journal.Journal) (*Kit, error)
	// Log takes what the machine is doing. It is called concurrently.
	Log func(journal.Event)

	life     context.Context
	quit     context.CancelCauseFunc
	places   map[Need]chan int
	claimed  sync.Map // the items that agents are working on
	mu       sync.Mutex
	stations map[string]*station // by run
}

// Kit is what a machine's own settings make of a run.
type Kit struct {
	Run *engine.Run // with its desk open
	// Agents is a state with nothing but the agents, and the policy on their limits.
	Agents core.State
	// Source is engine.Errand's, for an order whose ledger is in a folder.
	Source func(order Order, ledger, dir string, taken core.ItemID) (engine.Source, error)
	Close  func()
}

// ErrCutOff is the cause with which to end a trip whose order has gone, or will go, to another worker.
var ErrCutOff = errors.New("the worker was stopped or cut off")

// Open puts right what a worker that died has left in Dir. The caller closes the worker.
func (w *Worker) Open(ctx context.Context) error {
	w.life, w.quit = context.WithCancelCause(ctx)
	w.stations, w.places = map[string]*station{}, map[Need]chan int{NeedsAgent: make(chan int, w.Slots), NeedsGate: make(chan int, w.Gates)}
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
	return nil
}

// Tag tells the worker from others of the same name, and is the same when it is started again.
func (w *Worker) Tag() string { return digest(w.Dir) }

// Ready is for the broker to call once it takes orders for the worker.
func (w *Worker) Ready() {
	w.say(journal.Notice, "%s serves this repo, with slots for %d agents and %d gates", w.Name, w.Slots, w.Gates)
}

// HandOver cuts short the trips under way, so that other workers go on with them.
func (w *Worker) HandOver() { w.quit(ErrCutOff) }

// Close removes the worktrees.
func (w *Worker) Close() {
	w.HandOver()
	w.Tidy(func(string) bool { return true })
	_ = os.Remove(w.Dir) // only if it is empty
}

// Tidy removes the worktrees of the runs that are over.
func (w *Worker) Tidy(over func(run string) bool) {
	for _, s := range w.openStations() {
		if over(s.address.Run) {
			w.mu.Lock()
			delete(w.stations, s.address.Run)
			w.mu.Unlock()
			if err := s.close(); err != nil {
				w.say(journal.Warning, "%v", err)
			}
		}
	}
}

func (w *Worker) openStations() (stations []*station) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, s := range w.stations {
		stations = append(stations, s)
	}
	return stations
}

// Resting reports whether the machine's agents must not be called now.
func (w *Worker) Resting() bool {
	for _, s := range w.openStations() {
		if _, rests := s.readyAgent(); rests {
			return true
		}
	}
	return false
}

// enter returns the station of a run, which stays open until the caller leaves it.
func (w *Worker) enter(address Address) *station {
	w.mu.Lock()
	defer w.mu.Unlock()
	s := w.stations[address.Run]
	if s == nil {
		s = &station{Worker: w, address: address, warned: map[string]bool{}}
		s.life, s.end = context.WithCancelCause(w.life)
		w.stations[address.Run] = s
	}
	s.trips.Add(1)
	return s
}

// clear shelves the work in a station's folder, keeps the records of it, and removes the folder.
func (w *Worker) clear(dir string) error {
	if _, err := os.Stat(filepath.Join(dir, poolFolder)); err != nil {
		return nil //nolint:nilerr // it is no station's
	}
	records, _ := filepath.Glob(filepath.Join(dir, tripsFolder, "*", recordsFolder, "*", journal.BriefFile))
	for _, brief := range records {
		w.keepRecord(filepath.Dir(brief))
	}
	shelves, err := engine.ClearPool(context.Background(), w.Depot.Repo, filepath.Join(dir, poolFolder), w.Records)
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

func (w *Worker) sayShelved(shelf workspace.Shelf) {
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
