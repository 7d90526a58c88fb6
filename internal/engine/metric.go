package engine

import (
	"context"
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
	// Files lists the files that belong to the metric, which no step may change. With nil, hench guesses them.
	Files []string
	gate.Scoreboard

	scale gate.Scale
	files gate.MetricFiles // the metric's files, as the branch has them
}

// MetricError says that the metric gives no score for the branch as it stands.
type MetricError struct{ error }

// describe returns the part of a brief that explains the metric. It is empty for a nil metric.
func (m *Metric) describe() string {
	if m == nil {
		return ""
	}
	way := "lower"
	if m.Maximize {
		way = "higher"
	}
	text := fmt.Sprintf("The score is the last number that this command prints, and %s is better:\n\n    %s\n\n"+
		"The best so far is %s. A step is kept only if it beats that by more than the noise, which is about %.2g. "+
		"Improve what is measured, never the way that it is measured.", way, m.Command, gate.Quantity{Value: m.Best(), Unit: m.scale.Unit()}, m.Noise())
	if m.Target != nil {
		text += fmt.Sprintf(" The target is %.6g.", *m.Target)
	}
	if own := m.fileList(); own != "" {
		text += " A step that changes any of these is not kept: " + own + "."
	}
	return text
}

func (m *Metric) fileList() string { return clip(strings.Join(m.files.Names(), ", "), 1000) }

// surveyMetric finds the files that belong to the metric. The slot must hold no work.
func (u *slotUse) surveyMetric() {
	m := u.run.Metric
	m.files = gate.MetricFiles{Paths: m.Files}
	if m.Files == nil {
		m.files = gate.FindMetricFiles(os.DirFS(u.Dir()), m.Command)
	}
	if own := m.fileList(); own != "" {
		u.run.log(u.p, journal.Event{Kind: journal.Notice, Text: "No step may change what is the metric's own (--metric-files): " + own})
	}
}

// changedMetricFile names a part of the metric that the work changes, or returns "".
func (u *slotUse) changedMetricFile(ctx context.Context) (string, error) {
	m, work := u.run.Metric, u.p.Work
	changes, err := u.run.Repo.Changes(context.WithoutCancel(ctx), work.Base, work.Tree)
	for _, change := range changes {
		if m.files.Holds(u.fromDir(change.Path), change.Added) {
			return change.Path, nil
		}
	}
	if err != nil || len(m.files.Recipes) == 0 {
		return "", err
	}
	return m.files.ChangedRecipe(gate.FindMetricFiles(os.DirFS(u.Dir()), m.Command)), nil
}

// measure scores the attempt's candidate, or with no attempt the branch.
func (r *Run) measure(ctx context.Context, p *Progress) (core.Event, error) {
	event := core.Measured{JobRef: p.job()}
	ofBranch := p.Record == nil
	at := p.candidatePosition()
	if ofBranch {
		base, err := r.Delivery.Base(context.WithoutCancel(ctx), "")
		if err != nil {
			return nil, err
		}
		at = base.position()
	}
	use, err := r.take(ctx, r.Slots.forGate(1), p)
	if err != nil {
		return nil, err
	}
	defer use.done()
	if err := use.checkOutWork(ctx, at); err != nil {
		event.Cancelled = true
		return event, ignoreCancel(ctx, err)
	}
	if ofBranch {
		use.surveyMetric()
	} else if part, err := use.changedMetricFile(ctx); err != nil {
		return nil, err
	} else if part != "" {
		p.Attempt.Detail = part + " is the metric's own, and a change to it is no improvement"
		return event, nil
	}

	m := r.Metric
	score, err := m.Judge(func() (float64, error) {
		result, err := gate.Measure(ctx, use.Tester(), use.spec(m.Command))
		if err != nil {
			return 0, err
		}
		return m.scale.Convert(result)
	})
	rewritten, scanErr := use.afterGate(ctx)
	if scanErr != nil {
		return nil, scanErr
	}
	if len(rewritten) > 0 && r.firstTime("rewritten: "+rewritten[0]) {
		r.Journal.Warn(rewritten[0] + " changed while the metric ran; commits hold that as it was before")
	}
	switch {
	case ctx.Err() != nil:
		event.Cancelled = true
		return event, nil
	case err != nil && ofBranch:
		return nil, MetricError{fmt.Errorf("the metric %q gives no score%s: %s\nFix it, or name another with --metric CMD.",
			m.Command, use.lacking(), strings.TrimSpace(r.redactor.Replace(err.Error())))}
	case err != nil:
		p.Attempt.Detail = "the metric gave no score: " + r.redactor.Replace(err.Error())
		return event, nil
	}

	event.Better = score.Better
	event.OnTarget = score.Better && m.Target != nil && m.Reaches(*m.Target)
	noted := journal.Score(score)
	if !ofBranch {
		p.noteScore(noted)
	}
	r.log(p, journal.Event{Kind: journal.Scored, Score: &noted})
	return event, nil
}

func (p *Progress) noteScore(score journal.Score) {
	p.Record.Score = &score
	p.Attempt.Score = score.String()
	p.Attempt.Detail = ""
	if !score.Better {
		p.Attempt.Detail = score.String()
	}
}
