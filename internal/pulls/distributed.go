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

// Distributed is the Manager of a run that several machines carry out, any of which may repeat a call whose answer was lost.
// Fetch comes before each use but Next.
type Distributed struct {
	*Manager
	// Failure is that of the run's last choice, wherever that was made. Next updates it, and sets Cause to the error behind it.
	Failure Failure
	Cause   error
}

// Failure says why choices have failed, and since when. It is zero if the last one has not.
type Failure struct {
	Text  string
	Since time.Time
}

// takeFailure puts the run's in the place of this machine's.
func (d *Distributed) takeFailure() {
	d.looking.Lock()
	defer d.looking.Unlock()
	d.failure = nil
	d.failingAt = d.Failure.Since
	if d.Failure.Text != "" {
		d.failure = errors.New(d.Failure.Text)
	}
}

// Next always looks first. By an older look of this machine's, an issue that another has since seen merged would be ready again.
// The look also gives up a claim whose selection was lost.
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

// Deliver answers with what the remote has, if any try at the landing has arrived.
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
	} else if now := d.remote.state(); p.Number != 0 { // what that try told was lost with its answer
		d.tellOf(now, now.records[l.Attempt.Item.ID], "delivered")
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

// Release does not take a claim that an earlier try has given up for one that is lost.
func (d *Distributed) Release(ctx context.Context, id core.ItemID, how engine.ReleaseInfo) error {
	if rec := d.remote.state().records[id]; rec != nil && rec.Claim != nil {
		return d.Manager.Release(ctx, id, how)
	}
	err := d.Tasks(ctx, "", func(source *backlog.Source) error { return source.Release(ctx, id, how) })
	return errors.Join(err, d.share(ctx))
}

// RefreshIssue makes sure that this machine knows a task's issue, and reads it anew if it is to be current.
// It fails only if the issue, or a new task's text, stays unknown.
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
	// Only a machine that saw the issue before an edit may have the text that counts.
	if issue, _ := d.Issues.Issue(id); current && issue.Refusal != "" {
		if rec := d.remote.state().records[id]; rec != nil && !rec.isOpen() && issue.LabelledAt.Equal(rec.LabelledAt) {
			return fmt.Errorf("on this machine, issue #%s %s", id, issue.Refusal)
		}
	}
	return nil
}

// RenewClaims is one round of KeepClaims, for all the run's claims on whichever machine they were made.
func (d *Distributed) RenewClaims(ctx context.Context) { d.renewClaims(ctx) }

// Finish is CatchUp and Unfinished, on a machine that need not be the one that met an outage.
func (d *Distributed) Finish(ctx context.Context, ending core.Ending) error {
	hurried, cancel := context.WithTimeout(ctx, callTimeout/2)
	defer cancel()
	d.isStale.Store(d.Look(hurried) != nil)
	d.takeFailure()
	if WaitsAtEnd(ending) && d.Unfinished() != nil {
		d.CatchUp(ctx)
	}
	return d.Unfinished()
}

// WaitsAtEnd reports whether a run with an ending has the time for CatchUp.
func WaitsAtEnd(ending core.Ending) bool {
	switch ending {
	case core.ItemCap, core.CallCap, core.TokenCap, core.CostCap, core.MendDelivered:
		return true
	default:
		return false
	}
}

// IsPublished reports whether the base or a pull request's branch holds a commit, as of the last look.
func (m *Manager) IsPublished(ctx context.Context, commit git.Hash) bool {
	for _, tip := range m.remote.state().branches {
		if holds, _ := m.Repo.IsAncestor(ctx, commit, tip); holds {
			return true
		}
	}
	return false
}
