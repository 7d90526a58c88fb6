package main

import (
	"context"
	"slices"
	"time"
)

// scenario is one thing to measure. It may yield several rows.
type scenario struct {
	name    string // what -only matches, and the start of each row's name
	measure func(context.Context, *lab) ([]row, error)
}

func scenarios() []scenario {
	const small, large = 20, 20_000 // files
	var (
		fiftyTasks = backlog{epics: 1, features: 5, tasks: 10}
		runLoop    = []string{"run", "--loop"}
		fiftySteps = []string{"goal", "add lines", "--max-iterations", "50"}
		inPlace    = slices.Concat(fiftySteps, []string{"--in-place"})
	)
	return []scenario{
		{"start-up", startUp{maxMS: 20}.measure},
		{"run-small", loop{args: runLoop, files: small, backlog: fiftyTasks, commits: 50, ready: true, maxRatio: 5, maxMB: 40}.measure},
		{"run-large", loop{args: runLoop, files: large, backlog: fiftyTasks, commits: 50, ready: true, maxRatio: 3}.measure},
		{"goal-small", loop{args: fiftySteps, files: small, commits: 50, ready: true, maxRatio: 5, maxMB: 40}.measure},
		{"goal-large", loop{args: fiftySteps, files: large, commits: 50, ready: true, maxRatio: 3}.measure},
		{"in-place-small", loop{args: inPlace, files: small, commits: 50, maxRatio: 3, maxMB: 40}.measure},
		{"in-place-large", loop{args: inPlace, files: large, commits: 50, maxRatio: 1.4}.measure},
		{"run-long", longBacklog{files: small, backlog: backlog{epics: 21, features: 5, tasks: 10}, early: 100, last: 1000, maxRatio: 1.1}.measure},
		{"goal-long", longGoal{files: small, early: 10, full: 100, last: 1000, maxRatio: 1.25, maxGrowth: 1.05, maxNotes: 16.384}.measure},
		{"parallel-40", sideBySide{tasks: 40, slots: 8, median: time.Second, gate: time.Second / 2, maxRatio: 1.07}.measure},
		{"parallel-graph", sideBySide{tasks: 40, slots: 8, median: time.Second, gate: time.Second / 2, blockers: 2}.measure},
		{"parallel-collide", sideBySide{tasks: 40, slots: 8, median: time.Second, gate: time.Second / 2, collideEvery: 5}.measure},
		{"parallel-500", sideBySide{tasks: 500, slots: 32, median: 2 * time.Second, gate: time.Second / 2, long: true}.measure},
		{"fleet-64", fleetGain{backlog: sideBySide{tasks: 64, slots: 4, median: 10 * time.Second, even: true, gate: time.Second / 2}, workers: 4, minGain: 3}.measure},
		{"fleet-instant", fleetRate{backlog: sideBySide{tasks: 100, slots: 4, even: true}, workers: 4}.measure},
		{"screen", waitingScreen{files: small, span: 10 * time.Second, maxPercent: 1}.measure},
		{"screen-busy", busyScreen{slots: []int{1, 8, 80}, span: 2 * time.Second}.measure},
		{"formats-10000", taskFiles{tasks: 10_000, maxMS: 500}.measure},
		{"growth", longRun{args: runLoop, files: small, backlog: fiftyTasks}.measure},
		// These share their projects, so those that change the most go last.
		{"read", reads().measure},
		{"mcp", tools().measure},
		{"write", writes().measure},
		{"live", controls().measureLive},
		{"clean", removals().measure},
	}
}
