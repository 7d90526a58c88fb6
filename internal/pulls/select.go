package pulls

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"hench/internal/backlog"
	"hench/internal/commitmsg"
	"hench/internal/core"
	"hench/internal/engine"
	"hench/internal/forge"
	"hench/internal/git"
	"hench/internal/journal"
)

// Next implements engine.Source. Work on open pull requests comes before any
// new task.
func (m *Manager) Next(ctx context.Context, inHand []core.ItemID) (*engine.Selection, error) {
	m.looking.Lock()
	defer m.looking.Unlock()
	selection, err := m.next(ctx, inHand)
	now := m.Clock.Now()
	switch {
	case selection == nil && ctx.Err() != nil:
		return nil, nil //nolint:nilnil // the run is ending
	case err != nil && selection == nil:
		return nil, m.afterFailure(now, err)
	}
	m.failure = nil
	if selection == nil && m.Watch {
		if len(inHand) == 0 {
			m.sayOnce(journal.Notice, journal.WatchNotice)
		}
		return nil, &engine.NotYet{After: max(m.lookedAt.Add(m.Interval).Sub(now), m.Interval/10)}
	}
	return selection, err
}

// afterFailure records a failed selection. It returns engine.NotYet while
// another try may help, and otherwise nil, which means that there is no work.
// Attempts under way go on in both cases.
func (m *Manager) afterFailure(now time.Time, err error) error {
	m.lookedAt = time.Time{}
	if m.failure == nil {
		m.failingAt = now
		m.sayOnce(journal.Warning, "%v", err)
	}
	m.failure = err
	out := now.Sub(m.failingAt)
	isPatient := out < m.Patience
	triesAgain := isPatient && isOutage(err)
	if m.Watch { // A watch outlasts any outage, and other failures for a while.
		triesAgain = isPatient || isOutage(err)
	}
	if triesAgain {
		return &engine.NotYet{After: min(max(out, time.Second), m.Interval)}
	}
	return nil
}

func (m *Manager) next(ctx context.Context, inHand []core.ItemID) (*engine.Selection, error) {
	const maxLostRaces = 100
	passed := slices.Clone(inHand)
	for range maxLostRaces {
		if m.isStale.Swap(false) || m.Clock.Now().Sub(m.lookedAt) >= m.Interval {
			if err := m.look(ctx, inHand); err != nil {
				return nil, err
			}
		}
		selection, err := m.nextFollowUp(ctx, inHand)
		if selection == nil && err == nil && m.Request == nil {
			selection, err = m.nextTask(ctx, &passed)
		}
		if !errors.Is(err, errTaken) {
			return selection, err
		}
		if err := m.syncBacklog(ctx); err != nil {
			return nil, err
		}
	}
	return nil, nil //nolint:nilnil // other runs are quicker, and do the work
}

// NeedsTending returns the first task whose pull request needed work at the
// last look, or nil.
func (m *Manager) NeedsTending(ctx context.Context) (*backlog.Task, error) {
	m.looking.Lock()
	defer m.looking.Unlock()
	for {
		if t, _, _, err := m.firstFollowUp(ctx, nil); !errors.Is(err, errTaken) {
			return t, err
		}
	}
}

// firstFollowUp returns the first open pull request that needs a job, as its
// task, its record and that job.
func (m *Manager) firstFollowUp(ctx context.Context, inHand []core.ItemID) (*backlog.Task, *record, *job, error) {
	view, err := m.view(ctx)
	if err != nil {
		return nil, nil, nil, err
	}
	running := view.Running()
	for _, rec := range m.remote.state().inOrder() {
		now, t := m.remote.state(), view.Task(rec.Task)
		switch rec = now.records[rec.Task]; {
		case rec == nil, !rec.isOpen(), rec.Pull.Number == 0, t == nil, !t.Status.Workable():
		case m.Request != nil && (m.requested || m.Request.Task != rec.Task):
		case m.isHeldElsewhere(rec), m.holds(rec), running[rec.Task], slices.Contains(inHand, rec.Task), now.isChanging(rec.Pull.Parent):
		default:
			j, err := m.jobFor(ctx, now, rec)
			if err != nil && !isOutage(err) && !errors.Is(err, errTaken) && ctx.Err() == nil { // One pull request must not hold up the rest.
				m.sayOnce(journal.Warning, "pull request #%d cannot be tended: %v", rec.Pull.Number, err)
			} else if j != nil || err != nil {
				return t, m.plans[rec.Task].of, j, err
			}
		}
	}
	return nil, nil, nil, nil
}

func (m *Manager) nextFollowUp(ctx context.Context, inHand []core.ItemID) (selection *engine.Selection, err error) {
	t, seen, j, err := m.firstFollowUp(ctx, inHand)
	if t == nil || err != nil {
		return nil, err
	}
	err = m.Tasks(context.WithoutCancel(ctx), "", func(source *backlog.Source) (err error) {
		selection, err = source.TakeInReview(t, j.digest())
		return err
	})
	if errors.Is(err, backlog.ErrClaimed) {
		return nil, errTaken
	} else if err != nil {
		return nil, err
	}
	if j.Move != "" {
		selection.Move = &engine.Move{Work: j.Move, Evidence: seen.Pull.Evidence}
	}
	if err := m.claim(ctx, t.ID, seen, j, func(*record) {}); err != nil {
		return nil, err
	}
	m.requested = true
	m.reportPull(m.remote.state(), seen, "working on "+j.subject())
	return selection, nil
}

// nextTask takes a task that has no pull request. It adds those that cannot start now to passed.
func (m *Manager) nextTask(ctx context.Context, passed *[]core.ItemID) (selection *engine.Selection, err error) {
	var parent core.ItemID
	var now remoteState
	err = m.Tasks(context.WithoutCancel(ctx), "", func(source *backlog.Source) (err error) {
		now = m.remote.state()
		if selection, err = source.Next(ctx, *passed); selection == nil {
			return err
		}
		v, err := source.Backlog().View()
		if err == nil && v.Task(selection.Item.ID) != nil {
			parent, _ = v.StackedOn(v.Task(selection.Item.ID))
		}
		return err
	})
	if selection == nil || err != nil {
		return nil, err
	}
	item, seen := selection.Item, now.records[selection.Item.ID]
	*passed = append(*passed, item.ID)

	if adopted, err := m.adopt(ctx, now, item); adopted || err != nil {
		return nil, errors.Join(cmp.Or(err, errTaken), m.putBack(ctx, item.ID))
	}

	j := &job{Base: m.BaseBranch, Branch: m.branchFor(now, item)}
	if below := now.firstUnmerged(parent); below != nil {
		j.Base = below.Pull.Base
	}
	at := now.placeAfter(parent, j.Base)
	j.Onto = at.tip
	j.Parent = at.parent
	isBusy := seen != nil && (seen.isOpen() || m.isHeldElsewhere(seen) || len(seen.Due) > 0)
	switch {
	case at.tip == "", isBusy, now.isChanging(parent), at.parent != "" && !m.stackIsCurrent(ctx, now, item.ID, j):
		err = errTaken
	case m.Issues != nil:
		err = m.addDiscussion(ctx, item.ID, j)
	}
	if err != nil {
		return nil, errors.Join(err, m.putBack(ctx, item.ID))
	}
	err = m.claim(ctx, item.ID, seen, j, func(rec *record) {
		rec.Title = m.Secrets.Replace(item.Title)
		rec.Stop = nil
		rec.Again = rec.Pull != nil
		if m.Issues != nil {
			issue, _ := m.Issues.Issue(item.ID)
			rec.LabelledAt = issue.LabelledAt
			rec.Reopened = issue.Reopened
		}
	})
	if err != nil {
		return nil, err
	}
	if err := m.syncBacklog(ctx); err != nil {
		return nil, errors.Join(err, m.putBack(ctx, item.ID))
	}
	return selection, nil
}

// adopt makes a record for an open pull request whose record was lost. All of
// its commits then count as a person's, and are never rewritten.
func (m *Manager) adopt(ctx context.Context, now remoteState, item core.Item) (bool, error) {
	if now.records[item.ID] != nil {
		return false, nil
	}
	branch := m.branchFor(remoteState{}, item)
	for _, found := range m.open {
		if found.Branch != string(branch) || now.branches[branch] == "" {
			continue
		}
		return true, m.remote.edit(ctx, item.ID, func(rec *record) error {
			if rec.isEmpty() {
				rec.Title = m.Secrets.Replace(item.Title)
				rec.Seen = m.activity(found.Activity)
				rec.Pull = &pull{Number: found.Number, URL: found.URL, State: forge.Open, Branch: branch, Base: git.Branch(found.Base)}
			}
			return nil
		})
	}
	return false, nil
}

// stackIsCurrent reports whether a stack holds everything that was merged when
// a task became ready. If not, it marks the stack to be moved before the task
// starts.
func (m *Manager) stackIsCurrent(ctx context.Context, now remoteState, id core.ItemID, j *job) bool {
	m.needs[id] = cmp.Or(m.needs[id], now.branches[j.Base])
	if holds, _ := m.Repo.IsAncestor(ctx, m.needs[id], j.Onto); holds {
		delete(m.needs, id)
		return true
	}
	for below := range now.below(j.Parent) {
		m.mustHold[below.Task] = m.needs[id]
		delete(m.plans, below.Task)
	}
	return false
}

// claim takes a task on the remote, if its record still equals seen. Otherwise
// it gives the task back to the backlog.
func (m *Manager) claim(ctx context.Context, id core.ItemID, seen *record, j *job, edit func(*record)) error {
	err := m.remote.update(ctx, id, func(rec *record, now remoteState) (*git.Swap, error) {
		if !now.records[id].equal(seen) {
			return nil, errTaken
		}
		rec.Claim = m.newClaim()
		rec.Job = j
		edit(rec)
		return nil, nil
	})
	if err != nil {
		return errors.Join(fmt.Errorf("claim task %q on %s: %w", id, m.Remote, err), m.putBack(ctx, id))
	}
	m.lastJobs.Store(id, j)
	return nil
}

func (m *Manager) putBack(ctx context.Context, id core.ItemID) error {
	return m.Tasks(context.WithoutCancel(ctx), "", func(source *backlog.Source) error { return source.PutBack(ctx, id) })
}

// branchFor names a task's branch after its title, and its issue's number if it
// has one. It avoids existing branches and the branch of the task's last pull
// request.
func (m *Manager) branchFor(now remoteState, item core.Item) git.Branch {
	words := strings.FieldsFunc(strings.ToLower(m.Secrets.Replace(item.Title)), func(r rune) bool { return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	words = strings.Fields(strings.TrimSuffix(commitmsg.CutAtWord(strings.Join(words, " "), 40), "…"))
	if m.Issues != nil {
		words = slices.Insert(words, 0, string(item.ID))
	} else {
		words = append(words, digest(m.Backlog+string(item.ID), 2)) // Two tasks may have the same title.
	}
	name := git.Branch(BranchPrefix + strings.Join(words, "-"))
	last := now.records[item.ID]
	for n, branch := 2, name; ; n++ {
		if now.branches[branch] == "" && (last == nil || last.Pull == nil || last.Pull.Branch != branch) {
			return branch
		}
		branch = git.Branch(fmt.Sprintf("%s-%d", name, n))
	}
}
