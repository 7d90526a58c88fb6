package main

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// reads times commands that only read, in a project of some scale.
type reads struct {
	scale    int
	commands []read
}

// read is one command. Its texts may hold the project's variables.
type read struct {
	line        string // hench's arguments
	cold        bool   // the index of files is removed first
	want, times string // what the output must hold, and how often if that is set
	maxMS       float64
}

func readsOfUsualProject() reads {
	const quick = 100
	return reads{scale: 1, commands: []read{
		{line: "context $request --limit 1", want: couponFile, maxMS: quick},
		{line: "task list --json", want: `"title": "Build task`, times: "$tasks", maxMS: quick},
		{line: "status", want: "Build task", times: "10", maxMS: quick},
		{line: "report", want: "$night commits landed", maxMS: quick},
		{line: "report --html", want: "diff --git", maxMS: quick},
		{line: "report --all", want: "$attempts attempts in", maxMS: quick},
		{line: "doctor", want: "tasks ready", maxMS: quick},
	}}
}

func readsOfLargeProject() reads {
	return reads{scale: 10, commands: []read{
		{line: "context $request", cold: true, want: couponFile, maxMS: 5000},
		{line: "context $request --limit 1", want: couponFile, maxMS: 200},
		{line: "task list --json", want: `"title": "Build task`, times: "$tasks", maxMS: 500},
		{line: "status", want: "Build task", times: "10", maxMS: 1000},
		{line: "report --all", want: "$attempts attempts in", maxMS: 1000},
	}}
}

func (s reads) measure(ctx context.Context, l *lab) ([]row, error) {
	p, err := l.newProject(ctx, s.scale)
	if err != nil {
		return nil, err
	}
	var rows []row
	for _, r := range s.commands {
		name := "`hench " + r.line + "`"
		if r.cold {
			name += " with no index"
		}
		took, err := l.typical(func() (time.Duration, error) { return r.call(ctx, l, p) })
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		rows = append(rows, row{name: name, value: milliseconds(took), limit: r.maxMS, unit: ms})
	}
	return rows, nil
}

func (r read) call(ctx context.Context, l *lab, p *project) (time.Duration, error) {
	if r.cold {
		if _, err := l.output(ctx, p.dir, "rm", "-f", ".git/hench/file-index"); err != nil {
			return 0, err
		}
	}
	c := command{args: []string{"hench"}}
	for arg := range strings.FieldsSeq(r.line) {
		c.args = append(c.args, p.expand(arg))
	}
	out, took, err := l.run(ctx, p.dir, c)
	if err != nil {
		return 0, err
	}
	want, times := p.expand(r.want), p.expand(r.times)
	if got := strconv.Itoa(strings.Count(out, want)); times != "" && got != times {
		return 0, fmt.Errorf("the output has %q %s times, want %s", want, got, times)
	}
	return took, contains(want)(out)
}
