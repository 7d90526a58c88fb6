package fleet

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"hench/internal/core"
	"hench/internal/git"
	"hench/internal/journal"
	"hench/internal/workspace"
)

// The folders of a station, and of a trip in it.
const (
	poolFolder, tripsFolder     = "worktrees", "trips"
	recordsFolder, ledgerFolder = "records", "ledger"
)

// FinalError is a failure that another try would not mend.
type FinalError struct{ error }

// ErrUntaken says that a worker has not started on an order, and that another should.
var ErrUntaken = errors.New("the worker cannot take the order now")

var (
	errOver   = FinalError{errors.New("the run has ended, or is no longer on the remote")}
	errPassed = FinalError{errors.New("the job has gone on without this order")}
)

// station is what a worker holds for one run.
type station struct {
	*Worker
	address Address
	life    context.Context
	end     context.CancelCauseFunc
	trips   sync.WaitGroup
	inHand  sync.Map // from a job to the mutex that its calls hold

	opening sync.Mutex
	spec    *Spec
	kit     *Kit

	complaint atomic.Value // the latest

	state    sync.Mutex
	agents   core.State
	warned   map[string]bool
	warnings []journal.Event // for the next parcel
}

func (s *station) dir() string { return filepath.Join(s.Dir, fmt.Sprintf("%.8s", s.spec.Start.RunID)) }

// open readies the station, unless that has been done. It goes by the remote, not by what the broker says of the run.
func (s *station) open() error {
	s.opening.Lock()
	defer s.opening.Unlock()
	if s.kit != nil {
		return nil
	}
	spec, tip, err := s.Depot.Spec(s.life, s.address.Branch)
	if _, unreachable := errors.AsType[*git.Error](err); unreachable || s.life.Err() != nil {
		return errors.Join(ErrUntaken, err)
	}
	if err == nil && (spec == nil || spec.Start.RunID != s.address.Run || tip == "") {
		return errOver
	}
	s.spec = spec
	if err == nil {
		err = s.equip(tip)
	}
	if err != nil {
		s.say(journal.Warning, "%v", err)
		return FinalError{fmt.Errorf("the worker cannot work on this run: %w", err)}
	}
	s.say(journal.Notice, "working on run %.8s, for %s", s.address.Run, s.address.Branch)
	return nil
}

func (s *station) equip(tip git.Hash) error {
	pool := filepath.Join(s.dir(), poolFolder)
	if err := os.MkdirAll(pool, 0o777); err != nil {
		return err
	}
	kit, err := s.Equip(context.WithoutCancel(s.life), s.spec, pool, tip, journal.Relay(s.Clock.Now, s.warn))
	if err != nil {
		return errors.Join(err, s.clear(s.dir()))
	}
	s.state.Lock()
	defer s.state.Unlock()
	s.kit, s.agents = kit, kit.Agents
	return nil
}

func (s *station) close() error {
	s.end(ErrCutOff)
	s.trips.Wait()
	if s.kit == nil {
		return nil
	}
	s.kit.Close()
	return errors.Join(s.kit.Run.CloseDesk(), s.clear(s.dir()))
}

// warn keeps an event that is about no one order, unless it is old news.
func (s *station) warn(e journal.Event) {
	s.state.Lock()
	defer s.state.Unlock()
	if !s.warned[e.Text] {
		s.warned[e.Text], s.warnings = true, append(s.warnings, e)
	}
}

// complain logs why an order has failed, unless the last failed in the same way.
func (s *station) complain(text string) {
	if s.complaint.Swap(text) != text {
		s.say(journal.Warning, "%s", text)
	}
}

func (s *station) takeWarnings() (warnings []journal.Event) {
	s.state.Lock()
	defer s.state.Unlock()
	warnings, s.warnings = s.warnings, nil
	return warnings
}

// readyAgent returns the first of the machine's agents that may be called, unless all rest.
func (s *station) readyAgent() (agent int, rests bool) {
	s.state.Lock()
	defer s.state.Unlock()
	s.agents.Now = s.Clock.Now()
	agent, pause := s.agents.ReadyAgent()
	return agent, pause != nil
}

// noteCall returns the pause that a call has begun for all the machine's agents, if any.
func (s *station) noteCall(agent int, worked core.Worked) *core.Pause {
	s.state.Lock()
	defer s.state.Unlock()
	s.agents.Now = s.Clock.Now()
	_, before := s.agents.ReadyAgent()
	s.agents.NoteCall(agent, worked)
	if _, pause := s.agents.ReadyAgent(); pause != nil && before == nil {
		return new(*pause)
	}
	return nil
}

// standing is a run on the remote, as far as one order needs it.
type standing struct {
	tip, booksAt, jobAt git.Hash
	books               books
	last                parcel // of the job

	view    git.Hash // the tip with the pending changes to the backlog
	dropped []string // the files of those that conflict with the tip
}

func (s standing) sameAs(other standing) bool {
	return s.tip == other.tip && s.booksAt == other.booksAt && s.jobAt == other.jobAt
}

// look fetches what an order needs.
func (s *station) look(ctx context.Context, order Order) (at standing, err error) {
	job, booksRef := jobName(order.Run, order.Job), booksName(order.Run)
	names := []string{job, booksRef}
	if order.Ahead > 0 && order.Ahead != order.Job {
		names = append(names, jobName(order.Run, order.Ahead))
	}
	refs, err := s.Depot.fetch(ctx, order.Branch, names...)
	if err != nil {
		return at, err
	}
	at = standing{tip: refs[tipName].Hash, view: refs[tipName].Hash, booksAt: refs[booksRef].Hash, jobAt: refs[job].Hash}
	if at.booksAt == "" {
		return at, errOver
	}
	if at.jobAt == "" && order.After > 0 {
		return at, errPassed
	}
	if at.tip == "" {
		return at, FinalError{fmt.Errorf("the branch %s has been deleted from the remote", order.Branch)}
	}
	if at.books, err = decode[books](refs[booksRef].Message); err == nil {
		at.last, err = decode[parcel](refs[job].Message)
	}
	if err == nil && at.books.Pending != "" {
		at.view, at.dropped, err = workspace.MoveEdits(ctx, s.Depot.Repo, at.books.Pending, at.tip, at.tip)
	}
	return at, err
}
