package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// probe times a hench command in the usual project and in the large one.
// Its texts may hold the project's variables, and $n, which differs at each call.
type probe struct {
	line          string // hench's arguments
	how           string // for the row's name
	input         string
	work          string // a script that the stand-in runs in place of its usual change
	before, after string // scripts that are not timed
	want, times   string // what the output must hold, and how often if that is set
	stays         bool   // it does not end by itself, so the time is up to want
	once          bool   // it is too slow to repeat, or cannot be
	most          limits
}

type probes []probe

func (all probes) measure(ctx context.Context, l *lab) ([]row, error) {
	var rows []row
	for _, pr := range all {
		name := strings.TrimSpace("`hench " + pr.line + "` " + pr.how)
		r, err := atBothSizes(name, pr.most, func(scale int) (time.Duration, error) {
			p, err := l.project(ctx, scale)
			if err != nil {
				return 0, err
			}
			call := func() (time.Duration, error) { return pr.call(ctx, l, p) }
			if pr.once {
				return call()
			}
			return l.typical(call)
		})
		if err != nil {
			return nil, err
		}
		rows = append(rows, r)
	}
	return rows, nil
}

// measureLive is measure with a run going in each project.
func (all probes) measureLive(ctx context.Context, l *lab) ([]row, error) {
	for _, scale := range scales() {
		p, err := l.project(ctx, scale)
		if err != nil {
			return nil, err
		}
		defer l.output(context.WithoutCancel(ctx), p.dir, "hench", "stop", "--now") //nolint:errcheck // it fails if a probe has stopped the run
		if _, _, err := l.run(ctx, p.dir, command{args: []string{"sh", "-c", startRun}, env: p.env(keepBusy)}); err != nil {
			return nil, err
		}
	}
	return all.measure(ctx, l)
}

func (pr probe) call(ctx context.Context, l *lab, p *project) (time.Duration, error) {
	p.nextCall()
	c := command{args: []string{"hench"}, env: p.env(pr.work), input: pr.input, sized: true}
	for arg := range strings.FieldsSeq(pr.line) {
		c.args = append(c.args, p.expand(arg))
	}
	want, times := p.expand(pr.want), p.expand(pr.times)
	if pr.stays {
		c.until = want
	}
	script := func(text string) (err error) {
		if text != "" {
			_, _, err = l.run(ctx, p.dir, command{args: []string{"sh", "-c", text}, env: c.env})
		}
		return err
	}

	if err := script(pr.before); err != nil {
		return 0, err
	}
	out, took, err := l.run(ctx, p.dir, c)
	if err != nil {
		return 0, err
	}
	if got := strconv.Itoa(strings.Count(out, want)); times != "" && got != times {
		return 0, fmt.Errorf("the output has %q %s times, want %s", want, got, times)
	}
	return took, errors.Join(contains(want)(out), script(pr.after))
}
