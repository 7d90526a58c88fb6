package settings

import "slices"

// isForeign reports whether a key belongs to n-dx and has no effect in hench.
func isForeign(key string) bool {
	return slices.ContainsFunc(foreignKeys(), func(foreign string) bool { return key == foreign || isBelow(key, foreign) })
}

func foreignKeys() []string {
	return []string{
		"hench.$schema", "hench.schema", "hench.rexDir", "hench.model", "hench.loopPauseMs", "hench.autoCommit",
		"hench.commitMsgTimeoutMs", "hench.language", "hench.planOnlyMaxRetries", "hench.git", "hench.testGate.maxWorkers",
		"hench.testGate.hostSlot", "hench.sessionStrategy", "hench.tasksPerSession", "hench.parentMaxAgeHours",
		"hench.maxSpawnsPerTask", "hench.livelockThreshold", "hench.prune", "hench.autonomous", "hench.guard.spawnTimeout",
		"hench.guard.maxConcurrentProcesses", "hench.guard.policy", "hench.guard.memoryThrottle", "hench.guard.memoryMonitor",
		"llm.autoFailover", "llm.effort", "llm.local.timeoutMs",
	}
}
