package engine

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"hench/internal/core"
	"hench/internal/gate"
	"hench/internal/journal"
)

// Metric is a number that each piece of work must improve.
type Metric struct {
	Command string
	Target  *float64
	// Files, unless nil, replaces the guess at what is the metric's own.
	Files []string
	gate.Scoreboard

	yardstick gate.Yardstick // as the branch has it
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
	text := fmt.Sprintf("The score is the last number that this command prints, and %s is better:\n\n    %s\n\n"+
		"The best so far is %.6g. A step is kept only if it beats that by more than the noise, which is about %.2g. "+
		"Improve what is measured, never the way that it is measured.", way, m.Command, m.Best(), m.Noise())
	if m.Target != nil {
		text += fmt.Sprintf(" The target is %.6g.", *m.Target)
	}
	if own := m.ownParts(); own != "" {
		text += " A step that changes any of these is not kept: " + own + "."
	}
	return text
}

func (m *Metric) ownParts() string { return clip(strings.Join(m.yardstick.Names(), ", "), 1000) }

// surveyMetric finds what is the metric's own, in a checkout that holds no work.
func (j *job) surveyMetric() {
	m := j.Metric
	m.yardstick = (gate.Yardstick{Paths: m.Files})
	if m.Files == nil {
		m.yardstick = gate.FindYardstick(os.DirFS(j.site.dir), m.Command)
	}
	if own := m.ownParts(); own != "" {
		j.log(journal.Event{Kind: journal.Notice, Text: "No step may change what is the metric's own (--metric-files): " + own})
	}
}

// tampering names a part of the metric that the work changes, or returns "".
func (j *job) tampering(ctx context.Context) (string, error) {
	m := j.Metric
	changes, err := j.site.ws.Repo.Changes(context.WithoutCancel(ctx), j.Work.Base, j.Work.Tree)
	for _, change := range changes {
		if m.yardstick.Holds(j.fromDir(change.Path), change.Added) {
			return change.Path, nil
		}
	}
	if err != nil || len(m.yardstick.Recipes) == 0 {
		return "", err
	}
	return m.yardstick.ChangedRecipe(gate.FindYardstick(os.DirFS(j.site.dir), m.Command)), nil
}

// measure scores the attempt's work, or with no attempt the branch.
func (j *job) measure(ctx context.Context) (core.Event, error) {
	m, event := j.Metric, core.Measured{JobRef: j.of()}
	if j.Attempt == nil {
		if err := j.site.lease.leaveTrace(trace{Origin: j.Origin, Mark: j.site.ws.Begin(false)}); err != nil {
			return nil, err
		}
		j.surveyMetric()
	} else if part, err := j.tampering(ctx); err != nil {
		return nil, err
	} else if part != "" {
		j.Attempt.Detail = part + " is the metric's own, and a change to it is no improvement"
		return event, nil
	}

	tested := j.Work
	if j.unswept { // what the gate left must not sway the score
		if _, err := j.sweep(ctx, tested, "the gate"); err != nil {
			return nil, err
		}
	}
	score, err := m.Judge(func() (float64, error) {
		return gate.Measure(ctx, j.site.lease.keeper, gate.Spec{Command: m.Command, Dir: j.site.dir, Env: j.env(), Timeout: j.Limits.Gate, Log: &j.denials})
	})
	swept, sweepErr := j.sweep(ctx, tested, "the metric")
	j.unswept = false
	if sweepErr == nil && j.Attempt != nil && swept.Base != tested.Base {
		j.Work, sweepErr = swept, errors.New("the branch moved while the metric ran, so the work is no longer what was tested")
	}
	switch {
	case sweepErr != nil:
		return nil, sweepErr
	case ctx.Err() != nil:
		event.Cancelled = true
		return event, nil
	case err != nil && j.Attempt == nil:
		return nil, MetricError{fmt.Errorf("the metric %q gives no score: %s\nMend it, or name another with --metric CMD.", m.Command, strings.TrimSpace(j.redactor.Replace(err.Error())))}
	case err != nil:
		j.Attempt.Detail = "the metric gave no score: " + j.redactor.Replace(err.Error())
		return event, nil
	}

	event.Better, event.OnTarget = score.Better, score.Better && m.Target != nil && m.Reaches(*m.Target)
	noted := journal.Score(score)
	if j.Attempt != nil {
		j.Record.Score, j.Attempt.Score = &noted, noted.String()
		j.Attempt.Detail = ""
		if !score.Better {
			j.Attempt.Detail = noted.String()
		}
	}
	j.log(journal.Event{Kind: journal.Scored, Score: &noted})
	return event, nil
}
