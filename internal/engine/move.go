package engine

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"hench/internal/core"
	"hench/internal/journal"
	"hench/internal/slot"
)

// beginMove decides how a Move begins: at the gate if its work merges cleanly, and with a repair if it conflicts.
func (r *Run) beginMove(ctx context.Context, p *Progress) core.Selected {
	base, err := r.Delivery.Base(ctx, p.Item.ID)
	if _, fits := r.replay(ctx, p.Move.Work, base.Commit); err == nil && !fits {
		return core.Selected{Repair: true}
	}
	return core.Selected{Options: core.ItemOptions{GateOnly: true}} // the attempt meets any error again, and reports it
}

// loadMove loads the work of the job's Move, unless the job has work already.
func (r *Run) loadMove(ctx context.Context, p *Progress) (err error) {
	if p.Move == nil || p.Work.Commit != "" {
		return nil
	}
	p.Refusal = nil
	if p.Work, err = slot.WorkIn(ctx, r.Repo, p.Move.Work); err != nil {
		return fmt.Errorf("read the work on %q: %w", p.Item.Title, err)
	}
	return nil
}

// moveWork takes the place of the agent's call for a Move.
// The work has passed its checks and any review before, so only the gate is left.
func (u *slotUse) moveWork(ctx context.Context, transcript io.Closer) (core.Worked, error) {
	r, p := u.run, u.p
	if err := cmp.Or(transcript.Close(), u.snapshot(ctx)); err != nil {
		return core.Worked{}, err
	}
	r.log(p, journal.Event{Kind: journal.Notice, Text: journal.MoveNotice})
	p.Attempt.Result = core.Result{Success: true, Summary: "Moved onto " + u.Position().Head.Short() + "."}
	p.Record.SetResult(p.Attempt.Result)
	p.Record.SetUsage(core.Usage{})
	p.Message = r.Source.Message(ctx, p.Attempt).text(nil, false)
	if evidence := p.Move.Evidence; evidence != nil {
		p.Finding.Evidence = *evidence
	}
	worked := core.Worked{JobRef: p.job(), Changed: true, Reviewed: true}
	if conflict := p.Refusal; conflict != nil {
		p.refuse(conflict.By, conflict.Digest)
		worked.Outcome = conflict.By
	}
	return worked, nil
}
