package rex

import (
	"testing"

	"hench/internal/backlog"
	"hench/internal/core"
)

func TestResetWritesWhatUpdateWould(t *testing.T) {
	eachForm(t, func(t *testing.T, x fixture) {
		x.setStatus("a", backlog.Failing)
		x.setStatus("b", backlog.Deferred)
		x.setStatus("f", backlog.Deferred)
		ids := []core.ItemID{"b", "f", "a", "e"}
		oneByOne := newFixture(t, x.disk())
		for _, id := range ids {
			oneByOne.setStatus(id, backlog.Pending)
		}
		x.must(x.Reset(ids))
		equal(t, x.outline(), sampleOutline)
		x.wantDisk(oneByOne.disk())
	})
}
