package settings

import "time"

// Settings holds the value of every setting.
type Settings struct {
	Agents                               []string // in order of preference
	Model, FallbackModel                 string
	ClaudePath                           string
	AgentPaths, AgentModels, ACPCommands map[string]string
	AgentArgs                            map[string][]string

	MaxIterations                *int
	MaxTokens                    *int64
	MaxTime                      *time.Duration
	Worktree, Push, PreventSleep bool

	MaxConsecutiveFailures int
	Conventional           bool

	Gate        string // from the flag: a command, or "auto"
	TestCommand string
	SkipGate    bool

	MaxAttempts         int
	Rollback            bool
	Backoff, MaxBackoff time.Duration
	WaitBudget          time.Duration
	AllowedCommands     []string
	AllowedGit          []string

	IdleTimeout, AttemptTimeout, GateTimeout, GitTimeout time.Duration
}

// Defaults returns the settings of a project that has set none.
func Defaults() *Settings {
	return &Settings{
		Agents:                 []string{"claude"},
		PreventSleep:           true,
		MaxConsecutiveFailures: 3,
		MaxAttempts:            3,
		Rollback:               true,
		Backoff:                2 * time.Second,
		MaxBackoff:             30 * time.Second,
		WaitBudget:             24 * time.Hour,
		IdleTimeout:            30 * time.Minute,
		AttemptTimeout:         2 * time.Hour,
		GateTimeout:            30 * time.Minute,
		GitTimeout:             10 * time.Minute,
	}
}

// Setting defines one setting. It has a key, a flag or both.
type Setting struct {
	Key   string
	Alias string // n-dx's key, where ours differs
	Flag  string
	Value Value
	Help  string
}

// Table lists the settings, each bound to its field of s.
func (s *Settings) Table() []Setting {
	return []Setting{
		{Key: "hench.agent", Flag: "agent", Value: agentList(&s.Agents),
			Help: "the `agent` that does the work"},
		{Flag: "model", Value: text(&s.Model),
			Help: "the `model` to ask the agent for, in place of its own default"},
		{Key: "hench.fallbackModel", Flag: "fallback-model", Value: text(&s.FallbackModel),
			Help: "a `model` to try at once, for one attempt, when the usual one is at its usage limit"},
		{Key: "hench.agentModel", Value: byName[string]{&s.AgentModels, agentName, someText},
			Help: "the model for each agent"},
		{Key: "hench.agentPathOverride", Value: byName[string]{&s.AgentPaths, agentName, programPath},
			Help: "the program for each agent, if it is not the usual one on PATH"},
		{Key: "hench.agentArgsOverride", Value: byName[[]string]{&s.AgentArgs, agentName, agentArgs},
			Help: "further arguments for each agent"},
		{Key: "hench.acpRegistryOverrides", Value: byName[string]{&s.ACPCommands, acpName, someText},
			Help: "the command line for each acp:NAME"},
		{Key: "hench.claudePath", Value: text(&s.ClaudePath),
			Help: "the Claude Code program, if it is not claude on PATH"},

		{Flag: "max-iterations", Value: limit(&s.MaxIterations),
			Help: "end the run after this many attempts, good or failed; a goal counts those of its earlier runs too"},
		{Flag: "max-tokens", Value: limit(&s.MaxTokens),
			Help: "end the run, in mid-attempt too, at this many tokens, cache reads and writes included"},
		{Key: "hench.maxTime", Flag: "max-time", Value: optional(&s.MaxTime, "duration", parseDuration, FormatDuration),
			Help: "end the run after this long; 0 is no limit. A goal with no cap ends after 12h"},
		{Flag: "worktree", Value: boolean(&s.Worktree),
			Help: "work in a new checkout beside this one, on a branch of its own"},
		{Flag: "push", Value: boolean(&s.Push),
			Help: "push the run's branch after each commit"},
		{Key: "hench.preventSleep", Flag: "prevent-sleep", Value: onOff(&s.PreventSleep),
			Help: "keep the machine awake during a run"},
		{Key: "hench.maxConsecutiveFailures", Value: positive(&s.MaxConsecutiveFailures),
			Help: "failed steps in a row that end a goal"},
		{Key: "hench.commitMessage", Value: commitPreset{&s.Conventional},
			Help: `{"preset": "conventional"} gives a new goal's commits conventional subjects`},

		{Flag: "gate", Value: text(&s.Gate),
			Help: "the test `command` that work must pass; auto lands work as untested until the tests first pass"},
		{Key: "hench.fullTestCommand", Value: text(&s.TestCommand),
			Help: "the project's test command, in place of the one that is detected"},
		{Key: "hench.skipFullTestGate", Flag: "skip-test-gate", Value: boolean(&s.SkipGate),
			Help: "run no tests, and label every commit untested"},

		{Key: "hench.maxFailedAttempts", Value: positive(&s.MaxAttempts),
			Help: "failed attempts after which a task is stuck"},
		{Key: "hench.rollbackOnFailure", Flag: "no-rollback", Value: boolean(&s.Rollback),
			Help: "leave failed work in the checkout and end the run there, rather than shelve it"},
		{Key: "hench.retry.baseDelayMs", Value: duration(&s.Backoff),
			Help: "the pause after an agent crashes on a task; it doubles with each crash in a row"},
		{Key: "hench.retry.maxDelayMs", Value: duration(&s.MaxBackoff),
			Help: "the longest such pause"},
		{Key: "hench.maxRateLimitWait", Flag: "max-rate-limit-wait", Value: duration(&s.WaitBudget),
			Help: "the longest that a run may wait, in all, for usage limits and outages; 0 never waits"},

		{Key: "hench.guard.allowedCommands", Value: list(&s.AllowedCommands),
			Help: "shell commands that a task's agent may run, besides those that fit the project"},
		{Key: "hench.guard.allowedGitSubcommands", Value: list(&s.AllowedGit),
			Help: "git subcommands that it may run, besides those that read, stage and commit"},

		{Key: "hench.idleTimeout", Flag: "idle-timeout", Value: duration(&s.IdleTimeout),
			Help: "end an agent that prints nothing for this long"},
		{Key: "hench.attemptTimeout", Flag: "attempt-timeout", Value: duration(&s.AttemptTimeout),
			Help: "end an agent that works on one attempt for this long"},
		{Key: "hench.gateTimeout", Alias: "hench.fullTestTimeoutMs", Flag: "gate-timeout", Value: duration(&s.GateTimeout),
			Help: "end a gate that runs for this long"},
		{Key: "hench.gitTimeout", Flag: "git-timeout", Value: duration(&s.GitTimeout),
			Help: "end a git command, with its hooks, signing or push, that runs for this long"},
	}
}

// foreignKeys are n-dx's settings that mean nothing to hench. A file may hold them, and anything below them.
func foreignKeys() []string {
	return []string{
		"schema", "provider", "rexDir", "model", "models", "maxTokens", "tokenBudget", "apiKeyEnv", "maxTurns", "loopPauseMs",
		"autoCommit", "commitMsgTimeoutMs", "permissionMode", "language", "planOnlyMaxRetries", "git", "testGate", "review",
		"sessionStrategy", "tasksPerSession", "parentMaxAgeHours", "maxSpawnsPerTask", "livelockThreshold", "promptCache",
		"promptCacheTtl", "prune", "autonomous", "retry.maxRetries", "guard.blockedPaths", "guard.commandTimeout",
		"guard.spawnTimeout", "guard.maxFileSize", "guard.maxConcurrentProcesses", "guard.policy", "guard.memoryThrottle",
		"guard.memoryMonitor",
	}
}
