package core

import (
	"slices"
	"time"

	"pgregory.net/rapid"
)

func (w *world) drawGateTime() time.Duration {
	return rapid.SampledFrom([]time.Duration{time.Second, time.Second, 5 * time.Second, time.Millisecond}).Draw(w.T, "gate time")
}

// drawBatchFailure fills in what the engine would say of a verdict.
func (w *world) drawBatchFailure(c Test, v *Verdict) {
	if v.Passed {
		v.Duration = w.drawGateTime()
		return
	}
	v.Rerun = !c.Rerun && w.chance(90)
	v.CheckBranch = !c.Rerun && w.chance(90)
	v.BranchFails = c.Branch != NoCheck && w.chance(15)
	v.Busy = w.chance(10)
	v.Narrow = len(c.Batch) == 0 && w.chance(20)
	v.Signature = rapid.SampledFrom([]string{"", "a", "b"}).Draw(w.T, "signature")
	if len(c.Batch) > 0 && w.chance(30) {
		v.Suspect = rapid.SampledFrom(append(slices.Clone(c.Batch), c.ID)).Draw(w.T, "suspect")
	}
}

func (w *world) checkBatch(command Command, item *simItem) {
	batch := BatchOf(command)
	if len(batch) == 0 {
		return
	}
	w.must(!w.policy.GateEach && !w.policy.Serial && !w.policy.Fleet && !w.policy.Separate, "only a parallel run on one machine makes batches, unless it is told not to")
	if test, ok := command.(Test); ok {
		w.must(!test.Rerun && test.Gate.Mode == GateBinding && !test.Gate.Red, "a batch is tested only on a branch that passes")
		return
	}
	w.batches++
	w.must(w.passed[item.tree] && command.(Land).Proof != Flaky, "a batch lands by a clean pass of its last tree")
	for _, id := range batch {
		member := w.item(id)
		w.must(member.dirty && !member.unexamined && (member.reviewed || !member.terms.Review && !member.reviewCalled), "a batch spares no work its evidence or its review")
	}
}
