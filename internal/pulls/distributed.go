package pulls

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"hench/internal/backlog"
	"hench/internal/core"
	"hench/internal/engine"
	"hench/internal/git"
)

// Distributed is the Manager of a run that several machines carry out. Any
// machine may repeat a call whose answer was lost. Call Fetch before each
// method except Next.
type Distributed struct {
	*Manager
	// Failure says why the run's last selection failed, on whichever machine.
	// Next updates Failure, and sets Cause to the error.
	Failure Failure
	Cause   error
}

// Failure says why selections are failing, and since when. It is zero after a
// selection that worked.
type Failure struct {
	Text  string
	Since time.Time
}

// takeFailure replaces this machine's last failure with the run's.
func (d *Distributed) takeFailure() {
	d.looking.Lock()
	defer d.looking.Unlock()
	d.failure = nil
	d.failingAt = d.Failure.Since
	if d.Failure.Text != "" {
		d.failure = errors.New(d.Failure.Text)
	}
}

// Next looks at the forge before each selection. An older look could show an
// issue as ready after another machine has seen it merged. The look also gives
// up a claim whose selection never reached the run.
func (d *Distributed) Next(ctx context.Context, inHand []core.ItemID) (*engine.Selection, error) {
	d.isStale.Store(true)
	d.takeFailure()
	selection, err := d.Manager.Next(ctx, inHand)
	d.looking.Lock()
	defer d.looking.Unlock()
	d.Failure = Failure{}
	if d.Cause = d.Secrets.Error(d.failure); d.Cause != nil {
		d.Failure = Failure{Text: d.Cause.Error(), Since: d.failingAt.UTC()}
	}
	return selection, err
}

// Deliver is safe to repeat. If an earlier try pushed the landing, it returns
// what the remote has.
func (d *Distributed) Deliver(ctx context.Context, landings []engine.Landing) (receipts []engine.Receipt, err error) {
	l := landings[0]
	arrived := func() *pull {
		if rec := d.remote.state().records[l.Attempt.Item.ID]; rec != nil && rec.Pull != nil && rec.Pull.Attempt == l.Attempt.ID {
			return rec.Pull
		}
		return nil
	}
	if p := arrived(); p == nil {
		receipts, err = d.Manager.Deliver(ctx, landings)
	} else if now := d.remote.state(); p.Number != 0 { // The events of the earlier try were lost with its answer.
		d.reportPull(now, now.records[l.Attempt.Item.ID], "delivered")
	}
	p := arrived()
	if p == nil {
		return receipts, err
	}
	// A merge may have deleted the branch.
	head := engine.Base{Branch: p.Branch, Commit: cmp.Or(d.remote.state().branches[p.Branch], l.Candidate.Commit)}
	head.Tree, err = d.Repo.TreeOf(context.WithoutCancel(ctx), head.Commit)
	return []engine.Receipt{{Base: head}}, err
}

// Release is safe to repeat. A claim that an earlier try gave up does not count
// as lost.
func (d *Distributed) Release(ctx context.Context, id core.ItemID, how engine.ReleaseInfo) error {
	if rec := d.remote.state().records[id]; rec != nil && rec.Claim != nil {
		return d.Manager.Release(ctx, id, how)
	}
	err := d.Tasks(ctx, "", func(source *backlog.Source) error { return source.Release(ctx, id, how) })
	return errors.Join(err, d.syncBacklog(ctx))
}

// RefreshIssue makes sure that this machine knows a task's issue. If current is
// set, it reads the issue again. It fails only if the issue, or the trusted
// text of a new task, stays unknown.
func (d *Distributed) RefreshIssue(ctx context.Context, id core.ItemID, current bool) error {
	if d.Issues == nil {
		return nil
	}
	if _, err := d.Issues.Load(); err != nil {
		return err
	}
	_, known := d.Issues.Issue(id)
	if known && !current {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	d.Trust.Forget()
	if err := d.Issues.Refresh(ctx, d.Trust); err != nil && !known {
		return err
	}
	// After an edit, only a machine that saw the issue earlier may have the
	// trusted text.
	if issue, _ := d.Issues.Issue(id); current && issue.Refusal != "" {
		if rec := d.remote.state().records[id]; rec != nil && !rec.isOpen() && issue.LabelledAt.Equal(rec.LabelledAt) {
			return fmt.Errorf("on this machine, issue #%s %s", id, issue.Refusal)
		}
	}
	return nil
}

// RenewClaims renews all of the run's claims once, whichever machines made
// them.
func (d *Distributed) RenewClaims(ctx context.Context) { d.renewClaims(ctx) }

// Finish does the work of CatchUp and Unfinished. It works on any machine, not
// only the one that met an outage.
func (d *Distributed) Finish(ctx context.Context, ending core.Ending) error {
	limited, cancel := context.WithTimeout(ctx, callTimeout/2)
	defer cancel()
	d.isStale.Store(d.Look(limited) != nil)
	d.takeFailure()
	if WaitsAtEnd(ending) && d.Unfinished() != nil {
		d.CatchUp(ctx)
	}
	return d.Unfinished()
}

// WaitsAtEnd reports whether a run that ends in this way should wait for
// CatchUp.
func WaitsAtEnd(ending core.Ending) bool {
	switch ending {
	case core.ItemCap, core.CallCap, core.TokenCap, core.CostCap, core.FixDelivered:
		return true
	default:
		return false
	}
}

// IsPublished reports whether a commit is on the base or on a pull request's
// branch, as of the last look.
func (m *Manager) IsPublished(ctx context.Context, commit git.Hash) bool {
	for _, tip := range m.remote.state().branches {
		if holds, _ := m.Repo.IsAncestor(ctx, commit, tip); holds {
			return true
		}
	}
	return false
}
