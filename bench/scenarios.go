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

const smallRepo, largeRepo = 20, 20_000 // files

func fiftyTasks(files int, maxRatio, maxMB float64) loop {
	return loop{args: []string{"run", "--loop"}, files: files, backlog: backlog{epics: 1, features: 5, tasks: 10}, commits: 50, ready: true, maxRatio: maxRatio, maxMB: maxMB}
}

func fortyTasks(gate standInGate) sideBySide {
	return sideBySide{tasks: 40, slots: 8, median: time.Second, gate: gate}
}

func sleepingGate() standInGate { return standInGate{takes: time.Second / 2} }
func lockingGate() standInGate  { return standInGate{takes: time.Second, locks: true} }

// usualScenarios take about five minutes.
func usualScenarios() []scenario {
	return []scenario{
		{"slow-gate", slowGate{backlog: fortyTasks(lockingGate()), maxSeconds: 13.5}.measure},
		{"slow-gate-failures", slowGate{backlog: fortyTasks(lockingGate()), failures: 4, maxSeconds: 27}.measure},
		{"parallel-40", nearIdeal{backlog: fortyTasks(sleepingGate()), besideGateEach: true, maxRatio: 1.07}.measure},
		{"fleet-simulated", simulatedFleet{workers: 100, length: 4 * time.Hour, minPerHour: 2000}.measure},
		{"start-up", startUp{maxMS: 20}.measure},
		{"run-small", fiftyTasks(smallRepo, 5, 40).measure},
		{"read", readsOfUsualProject().measure},
	}
}

func furtherScenarios() []scenario {
	fiftySteps := []string{"goal", "add lines", "--max-iterations", "50"}
	inPlace := slices.Concat(fiftySteps, []string{"--in-place"})
	graph, colliding := fortyTasks(sleepingGate()), fortyTasks(sleepingGate())
	graph.blockers = 2
	colliding.collideEvery = 5
	return []scenario{
		{"parallel-graph", nearIdeal{backlog: graph}.measure},
		{"parallel-collide", nearIdeal{backlog: colliding}.measure},
		{"parallel-long", levelMemory{backlog: sideBySide{tasks: 1000 + window, slots: 8, even: true, gate: lockingGate()}, early: 100, last: 1000, maxRatio: 1.25}.measure},
		{"fleet-64", fleetGain{backlog: sideBySide{tasks: 64, slots: 4, median: 10 * time.Second, even: true, gate: sleepingGate()}, workers: 4, minGain: 3}.measure},
		{"fleet-instant", fleetRate{backlog: sideBySide{tasks: 100, slots: 4, even: true}, workers: 4}.measure},
		{"run-large", fiftyTasks(largeRepo, 3, 0).measure},
		{"goal-small", loop{args: fiftySteps, files: smallRepo, commits: 50, ready: true, maxRatio: 5}.measure},
		{"goal-large", loop{args: fiftySteps, files: largeRepo, commits: 50, ready: true, maxRatio: 3}.measure},
		{"in-place-small", loop{args: inPlace, files: smallRepo, commits: 50, maxRatio: 3}.measure},
		{"in-place-large", loop{args: inPlace, files: largeRepo, commits: 50, maxRatio: 1.4}.measure},
		{"run-long", longBacklog{files: smallRepo, backlog: backlog{epics: 21, features: 5, tasks: 10}, early: 100, last: 1000, maxRatio: 1.1}.measure},
		{"goal-long", longGoal{files: smallRepo, early: 10, full: 100, last: 1000, maxRatio: 1.25, maxGrowth: 1.05}.measure},
		{"screen", waitingScreen{files: smallRepo, span: 10 * time.Second, maxPercent: 1}.measure},
		{"read-large", readsOfLargeProject().measure},
		{"mcp", measureTools},
		{"formats-10000", taskFiles{tasks: 10_000, maxMS: 500}.measure},
	}
}

func realRepoScenario(dir, test string) scenario {
	return scenario{"real-repo", realRepo{dir: dir, test: test, tasks: 24, slots: 8, minSeconds: 20, minGain: 3}.measure}
}
