package pulls

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"hench/internal/backlog"
	"hench/internal/backlog/issues"
	"hench/internal/core"
	"hench/internal/engine"
	"hench/internal/forge"
	"hench/internal/git"
	"hench/internal/journal"
	"hench/internal/secret"
)

// Manager is the engine.Source and the engine.Delivery of a run that makes pull requests. Call Start first.
// After that, a copy may be given other Tasks and another Tell, and shares the rest with the original.
type Manager struct {
	Repo   *git.Repo // required; its fetches and pushes have the user's credentials
	Remote string    // required
	Forge  forge.Forge
	Access forge.Access
	Trust  *forge.Trust
	// Tasks calls use with no other use of the backlog under way. The item is the one that it is about, if any.
	Tasks func(ctx context.Context, item core.ItemID, use func(*backlog.Source) error) error
	// Issues is set where the backlog is the forge's issues. Otherwise Backlog names it, in the same way in every clone.
	Issues  *issues.Store
	Backlog string

	Run string // required
	// Checkout is the same for runs that cannot overlap, so that none need wait for the claims of one that has died. It may be empty.
	Checkout string
	Options
	// Named is the task that the user has asked for, if any. It is run even if its pull request was merged.
	Named string
	// Request, if set, is the only work of the run.
	Request *Request
	// ReadOnly has it change nothing on the remote, on the forge or in the backlog's files.
	ReadOnly bool
	// LeavesFiles has it complete no task in the backlog's files, where those are not the user's.
	LeavesFiles bool

	Sign    bool
	Clock   engine.Clock // required
	Secrets *secret.Redactor
	// Folders are this machine's, and so stay out of all that is published.
	Folders Folders
	// PrePush, if set, runs the user's hook.
	PrePush func(ctx context.Context, branch git.Swap) error
	Tell    func(journal.Event) // required

	*shared
}

// Options are the user's choices.
type Options struct {
	BaseBranch git.Branch // that new work is for
	AutoMerge  bool
	Watch      bool
	// Interval is how long a look at the forge holds.
	Interval time.Duration
	// Patience is how long an outage is waited out.
	Patience time.Duration
}

// Request asks for a change to a task's open pull request.
type Request struct {
	Task    core.ItemID
	Comment string
}

// shared is what a run knows on one machine.
type shared struct {
	remote *remote

	// looking is held for a look, and for a choice that goes by one. It guards the next fields.
	looking   sync.Mutex
	lookedAt  time.Time
	failure   error // of the last choice, and since when choices have failed
	failingAt time.Time
	tasks     *backlog.View // as the look found them
	open      map[int]forge.Pull
	plans     map[core.ItemID]plan
	checks    map[git.Hash][]forge.Check
	conflicts map[core.ItemID]conflictCheck
	// needs has, for a task that is to be stacked, the base's tip when it became ready. That holds the work of its other blockers.
	// For the bottom of such a stack, mustHold has the same.
	needs, mustHold map[core.ItemID]git.Hash
	requested       bool // the Request has been taken

	isStale  atomic.Bool // a look is due, whenever the last was
	lastJobs sync.Map    // from an item that the run has taken to its job as it began

	mu   sync.Mutex
	told map[core.ItemID]journal.Pull
	said map[string]bool
}

var (
	_ engine.Source   = (*Manager)(nil)
	_ engine.Delivery = (*Manager)(nil)
)

// Start readies the manager. It asks nothing of the forge or the remote.
func (m *Manager) Start() {
	name := "backlog " + m.Backlog
	if m.Issues != nil {
		name = "issues"
	}
	m.shared = &shared{
		remote: &remote{repo: m.Repo, name: m.Remote, folder: digest(name, 4), base: m.BaseBranch, readOnly: m.ReadOnly},
		needs:  map[core.ItemID]git.Hash{}, mustHold: map[core.ItemID]git.Hash{},
		conflicts: map[core.ItemID]conflictCheck{}, told: map[core.ItemID]journal.Pull{}, said: map[string]bool{},
	}
}

// Fetch reads the records and the branches anew, for a machine that goes on with another's job.
func (m *Manager) Fetch(ctx context.Context) error { return m.remote.fetch(ctx) }

// withView calls use with the backlog as it is now.
func (m *Manager) withView(ctx context.Context, use func(*backlog.Source, *backlog.View) error) error {
	return m.Tasks(context.WithoutCancel(ctx), "", func(source *backlog.Source) error {
		v, err := source.Backlog().View()
		if err != nil {
			return err
		}
		return use(source, v)
	})
}

// view reads the backlog as it is now.
func (m *Manager) view(ctx context.Context) (view *backlog.View, err error) {
	err = m.withView(ctx, func(_ *backlog.Source, v *backlog.View) error {
		view = v
		return nil
	})
	return view, err
}

// isOutage reports whether an error may pass by itself.
func isOutage(err error) bool {
	return errors.Is(err, errUnreachable) || errors.Is(err, forge.ErrUnavailable) || errors.Is(err, context.DeadlineExceeded)
}

// patiently tries again through an outage, until the patience is used up or the context ends.
func (m *Manager) patiently(ctx context.Context, try func() error) error {
	giveUp := m.Clock.Now().Add(m.Patience)
	for pause := time.Second; ; pause = min(2*pause, time.Minute) {
		err := try()
		next := m.Clock.Now().Add(min(pause, m.Interval))
		if !isOutage(err) || next.After(giveUp) {
			return err
		}
		m.sayOnce(journal.Notice, "waiting out an outage: %v", err)
		if m.Clock.SleepUntil(ctx, next); ctx.Err() != nil {
			return err
		}
	}
}

// sayOnce tells the user something, unless the run has said so already.
func (m *Manager) sayOnce(kind journal.Kind, format string, args ...any) {
	text := m.Secrets.Replace(fmt.Sprintf(format, args...))
	m.mu.Lock()
	said := m.said[text]
	m.said[text] = true
	m.mu.Unlock()
	if !said {
		m.Tell(journal.Event{Kind: kind, Text: text})
	}
}

// tellOf tells of a task's pull request, if there is news or it is not as the run last said.
func (m *Manager) tellOf(now remoteState, rec *record, news string) {
	p := rec.Pull
	at := now.placeAfter(p.Parent, p.Base)
	told := journal.Pull{Number: p.Number, URL: p.URL, Branch: string(p.Branch), Base: string(at.branch), State: journal.PullState(now.outcome(p))}
	told.NeedsUser = now.needsUser(p)
	if p.Number == 0 {
		told.State = journal.PullPushed
	}
	if m.Issues != nil {
		told.Issue = m.Access.URL + "/issues/" + string(rec.Task)
	}
	m.mu.Lock()
	same := m.told[rec.Task] == told
	m.told[rec.Task] = told
	m.mu.Unlock()
	if told.News = news; !same || news != "" {
		m.Tell(journal.Event{Kind: journal.PullChanged, Item: core.Item{ID: rec.Task, Title: rec.Title}, Pull: &told})
	}
}

// Unfinished says what the run could not tell the forge, or is nil. The next run does that.
func (m *Manager) Unfinished() error {
	m.looking.Lock()
	defer m.looking.Unlock()
	var errs []error
	for _, rec := range m.remote.state().inOrder() {
		if len(rec.Due) > 0 && rec.Claim == nil || m.holds(rec) {
			errs = append(errs, fmt.Errorf("the forge has yet to hear of the work on %q; the next run tells it", rec.Title))
		}
	}
	return m.Secrets.Error(errors.Join(append(errs, m.failure)...))
}
