package fleet

import (
	"context"
	"errors"
	"fmt"
	"time"

	"hench/internal/core"
	"hench/internal/forge"
	"hench/internal/git"
	"hench/internal/journal"
	"hench/internal/pulls"
)

// RenewEvery is the shortest time between two RenewClaims of a run.
const RenewEvery = time.Minute

// RenewClaims is the command that keeps a run's claims on its tasks from
// lapsing. It has no result and no answer.
type RenewClaims struct{ core.JobRef }

// PullTerms are what the user has chosen for a run that makes pull requests.
type PullTerms struct {
	pulls.Options
	Trusted []string
}

// pullsFor returns a copy of the machine's manager that works for one request.
func (x *Execution) pullsFor(b *remoteBacklog, shared sharedState) *pulls.Distributed {
	m := *x.deps.Pulls
	m.Tasks = b.with
	m.Tell = func(e journal.Event) {
		x.log.Add(e)
		if x.request.Need() == NeedsTarget { // In an outage, the result may take a long time to reach the log.
			e.Time = x.Clock.Now()
			x.Log(e)
		}
	}
	m.PrePush = func(ctx context.Context, branch git.Swap) error { return x.Store.runPrePush(ctx, branch) }
	return &pulls.Distributed{Manager: &m, Failure: shared.SelectFailure}
}

// fetchPulls updates this machine's copy of the records and the issues, as far
// as the request needs them.
func (x *Execution) fetchPulls() error {
	if x.deps.Pulls == nil {
		return nil
	}
	m, command := &pulls.Distributed{Manager: x.deps.Pulls}, x.request.Command()
	var err error
	switch command.(type) {
	case core.Select, core.Wait:
	case core.Work, core.Record, core.Release: // A Land ends with a Record and a Release.
		if err = m.Fetch(x.life); err == nil && !x.request.Lost {
			err = m.RefreshIssue(x.life, command.Job(), x.request.Need() == NeedsAgent)
		}
	default:
		err = m.Fetch(x.life)
	}
	if err == nil {
		return nil
	}
	if aside := x.noteDenial(err); aside != nil {
		return aside
	}
	return errors.Join(ErrUntaken, m.Secrets.Error(err))
}

func (x *Execution) renewClaims() error {
	if err := x.fetchPulls(); err != nil {
		return err
	}
	m := &pulls.Distributed{Manager: x.deps.Pulls}
	m.RenewClaims(x.life)
	return nil
}

// noteDenial sets the worker aside if err was caused by a token that the forge
// no longer accepts. It then returns the error for the request, and otherwise
// nil.
func (x *Execution) noteDenial(err error) error {
	m := x.deps.Pulls
	if m == nil || !errors.Is(err, forge.ErrDenied) {
		return nil
	}
	if _, err = m.Forge.Access(x.life); !errors.Is(err, forge.ErrDenied) {
		return nil
	}
	denial := unopenedError{m.Secrets.Error(fmt.Errorf("the forge no longer takes its token: %w\nStart it again with another.", err))}
	x.opening.Lock()
	x.denial = denial
	x.opening.Unlock()
	return x.noteOpening(x.request, denial)
}

// selectError returns why a Select found nothing. The source hides that error
// from the core, so that the attempts under way go on.
func (e *remoteCommands) selectError() error {
	if e.pulls == nil {
		return nil
	}
	return e.pulls.Cause
}

// executeWithPulls carries out a short request that may have to wait for the forge. Cancelling it ends only that wait.
func (e *remoteCommands) executeWithPulls(ctx context.Context) (event core.Event, err error) {
	switch command := e.Commands[0].(type) {
	case core.End:
		return core.Done{}, e.run.Secrets.Error(e.pulls.Finish(ctx, command.Ending))
	case core.Select, core.Land:
		event, err = e.execute(ctx, 0)
	default:
		return e.execute(context.WithoutCancel(ctx), 0)
	}
	selected, selecting := event.(core.Selected)
	if gaveUp := err != nil || selecting && selected.Item == nil; gaveUp && errors.Is(context.Cause(ctx), ErrCutOff) {
		return nil, ErrCutOff
	}
	return event, err
}
