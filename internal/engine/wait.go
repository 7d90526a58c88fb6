package engine

import (
	"context"
	"fmt"

	"hench/internal/core"
	"hench/internal/journal"
)

func (j *job) wait(ctx context.Context, pause core.Pause) error {
	if err := j.stepAway(); err != nil {
		return err
	}
	// Jobs that sit out the same pause make one wait.
	first := j.isNews(fmt.Sprint(pause))
	if first {
		j.log(journal.Event{Kind: journal.WaitStart, Pause: &pause})
	}
	j.Clock.SleepUntil(ctx, pause.Until)
	if first {
		j.log(journal.Event{Kind: journal.WaitEnd})
	}
	return nil
}

// stepAway leaves the user's checkout to the user for a while. After a crash from here on, any new commit is theirs.
func (j *job) stepAway() error {
	if j.Pool != nil {
		return nil
	}
	j.site.away = true
	if !j.Work.Changed {
		return j.site.lease.settle()
	}
	t := j.trace()
	t.Mark.Tip = ""
	return j.site.lease.leaveTrace(t)
}

// comeBack takes note of what the user has done since stepAway.
func (j *job) comeBack(ctx context.Context) error {
	if !j.site.away {
		return nil
	}
	err := j.site.ws.CatchUp(context.WithoutCancel(ctx), j.Work.Changed)
	j.site.away = err != nil
	return err
}
