package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"hench/internal/core"
	"hench/internal/gate"
	"hench/internal/journal"
)

// Metric is a number that each piece of work must improve.
type Metric struct {
	Command string
	Target  *float64
	gate.Scoreboard
}

// MetricError says that the metric gives no score for the branch as it stands.
type MetricError struct{ error }

// describe tells the agent what it is up against.
func (m *Metric) describe() string {
	if m == nil {
		return ""
	}
	way := "lower"
	if m.Maximize {
		way = "higher"
	}
	return fmt.Sprintf("The score is the last number that this command prints, and %s is better:\n\n    %s\n\n"+
		"The best so far is %.6g. A step is kept only if it beats that by more than the noise, which is about %.2g, and leaves the command's own script alone.",
		way, m.Command, m.Best(), m.Noise())
}

// measure scores the attempt's work, or with no attempt the branch.
func (j *job) measure(ctx context.Context) (core.Event, error) {
	m, event := j.Metric, core.Measured{Of: j.of()}
	if j.attempt == nil {
		if err := j.site.lease.leaveTrace(trace{Origin: j.Origin, Mark: j.site.ws.Begin(false)}); err != nil {
			return nil, err
		}
	} else if i := slices.IndexFunc(j.work.Paths, func(path string) bool { return gate.IsScriptOf(m.Command, j.fromDir(path)) }); i >= 0 {
		j.attempt.Detail = j.work.Paths[i] + " is the metric's own script, and a change to it is no improvement"
		return event, nil
	}

	tested := j.work
	if j.unswept { // what the gate left must not sway the score
		if _, err := j.sweep(ctx, tested, "the gate"); err != nil {
			return nil, err
		}
	}
	score, err := m.Judge(func() (float64, error) {
		return gate.Measure(ctx, j.site.lease.keeper, gate.Spec{Command: m.Command, Dir: j.site.dir, Env: j.env(), Timeout: j.Limits.Gate, Log: &j.denials})
	})
	swept, sweepErr := j.sweep(ctx, tested, "the metric")
	if j.unswept = false; sweepErr == nil && j.attempt != nil && swept.Base != tested.Base {
		j.work, sweepErr = swept, errors.New("the branch moved while the metric ran, so the work is no longer what was tested")
	}
	switch {
	case sweepErr != nil:
		return nil, sweepErr
	case ctx.Err() != nil:
		event.Cancelled = true
		return event, nil
	case err != nil && j.attempt == nil:
		return nil, MetricError{fmt.Errorf("the metric %q gives no score: %s", m.Command, j.redactor.Replace(err.Error()))}
	case err != nil:
		j.attempt.Detail = "the metric gave no score: " + j.redactor.Replace(err.Error())
		return event, nil
	}

	event.Better, event.OnTarget = score.Better, score.Better && m.Target != nil && m.Reaches(*m.Target)
	noted := journal.Score(score)
	if j.attempt != nil {
		j.record.Score, j.attempt.Score = &noted, noted.String()
		if j.attempt.Detail = ""; !score.Better {
			j.attempt.Detail = noted.String()
		}
	}
	j.log(journal.Event{Kind: journal.Scored, Score: &noted})
	return event, nil
}
