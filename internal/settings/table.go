package settings

import (
	"time"
)

// Settings holds the value of every setting, and where each came from.
type Settings struct {
	Terms

	Agents                               []string // in order of preference
	Provider                             string
	FallbackModel                        string
	PermissionMode                       string
	AgentPaths, AgentModels, ACPCommands map[string]string
	AgentArgs                            map[string][]string
	LLM                                  LLM

	MaxReplyTokens int
	MaxRetries     int64
	PromptCache    bool
	PromptCacheTTL string

	GateTemplate, TestCommand string

	MaxIterations                *int
	MaxTokens                    *int64
	MaxTime                      *time.Duration
	Until                        *TimeOfDay
	Worktree, Push, PreventSleep bool
	NotifyCommand, NotifyWebhook string

	Parallel, GateJobs int
	GateEach           bool
	WorktreeCopy       []string

	Trusted      []string
	LookInterval time.Duration

	MaxConsecutiveFailures          int
	Rollback, Conventional          bool
	InPlace                         bool
	Backoff, MaxBackoff, WaitBudget time.Duration

	Guard      Guard
	Sandbox    bool
	AllowWrite []string
	GitTimeout time.Duration

	origins map[string]Origin // by Setting.Name, for those that are set
}

// MaxSlots is far more agents than one machine can hold.
const MaxSlots = 256

// Review holds the settings of review.
type Review struct {
	Self          bool // the flag --review
	Mode          string
	Vendor, Model string
	Optional      bool
	Rounds        int
}

// Guard holds the limits on what an agent's tools may do.
type Guard struct {
	Commands, GitSubcommands []string
	Blocked, Protected       []string
	CommandTimeout           time.Duration
	MaxFileSize              int
	AllowOutside             bool
}

// Defaults returns the settings of a project that has set none.
func Defaults() *Settings {
	return &Settings{
		Terms: Terms{
			MaxTurns: 50, MaxAttempts: 3, Review: Review{Mode: "off", Rounds: 2},
			IdleTimeout: 30 * time.Minute, AttemptTimeout: 2 * time.Hour, GateTimeout: 30 * time.Minute, EvidenceTimeout: 10 * time.Minute,
		},
		Provider: "cli", LLM: newLLM(),
		MaxReplyTokens: 64000, MaxRetries: 3, PromptCache: true, PromptCacheTTL: "5m",
		PreventSleep: true, Rollback: true, Sandbox: true,
		LookInterval: time.Minute, Parallel: 1, WorktreeCopy: []string{".env"},
		MaxConsecutiveFailures: 3, Backoff: 2 * time.Second, MaxBackoff: 30 * time.Second, WaitBudget: 24 * time.Hour,
		Guard:      Guard{CommandTimeout: 30 * time.Second, MaxFileSize: 1 << 20},
		GitTimeout: 10 * time.Minute,
		origins:    map[string]Origin{},
	}
}

// Setting defines one setting. It has a key, a flag or both.
type Setting struct {
	Key     string
	Alias   string // another key that n-dx has for it
	Flag    string
	Negated string // a flag that switches it off
	Value   Value
	Help    string
	// NegatedHelp is the help of the Negated flag.
	NegatedHelp string
	// Private settings say where keys go, or are keys, and are never taken from a file that git tracks.
	Private bool
}

// Name is the setting's key, or else its flag.
func (s Setting) Name() string {
	if s.Key == "" {
		return "--" + s.Flag
	}
	return s.Key
}

// Group is the settings of one topic.
type Group struct {
	Title    string
	Settings []Setting
}

// Table lists the settings, each bound to its field of s.
func (s *Settings) Table() []Setting {
	var table []Setting
	for _, group := range s.Groups() {
		table = append(table, group.Settings...)
	}
	return table
}

// Groups is Table by topic.
func (s *Settings) Groups() []Group {
	return []Group{{"The agent", []Setting{
		{Key: "hench.agent", Flag: "agent", Value: agentList(&s.Agents),
			Help: "the `agent` that does the work (default claude); with several, the next works while one is at its usage limit"},
		{Key: "hench.provider", Flag: "provider", Value: choice(&s.Provider, "cli", "api"),
			Help: "drive the agent's own program, or the built-in loop over its maker's API"},
		{Flag: "model", Value: text(&s.Model),
			Help: "the `model` to ask the agent for"},
		{Key: "hench.fallbackModel", Flag: "fallback-model", Value: text(&s.FallbackModel),
			Help: "a `model` to try at once, for one attempt, when the usual one is at its usage limit"},
		{Key: "hench.permissionMode", Flag: "permission-mode", Value: choice(&s.PermissionMode, "default", "manual", "acceptEdits", "auto", "dontAsk", "bypassPermissions", "plan"),
			Help: "Claude Code's permission `mode` on a task, in place of acceptEdits"},
		{Key: "hench.agentModel", Value: byName[string]{&s.AgentModels, agentName, someText},
			Help: "the model for each agent, where nothing else names one"},
		{Key: "hench.agentPathOverride", Value: byName[string]{&s.AgentPaths, agentName, programPath},
			Help: "the program for each agent, if it is not the usual one on PATH"},
		{Key: "hench.agentArgsOverride", Value: byName[[]string]{&s.AgentArgs, agentName, agentArgs},
			Help: "further arguments for each agent"},
		{Key: "hench.acpRegistryOverrides", Value: byName[string]{&s.ACPCommands, acpName, someText},
			Help: "the command line for each acp:NAME"},
	}}, {"The gate", []Setting{
		{Flag: "gate", Value: text(&s.Gate),
			Help: "the test `command` that work must pass; auto lands work as untested until the tests first pass"},
		{Key: "hench.testGate.command", Value: text(&s.GateTemplate),
			Help: "the gate, in which {base} stands for the commit that the work starts from"},
		{Key: "hench.fullTestCommand", Value: text(&s.TestCommand),
			Help: "the project's test command, in place of the one that is detected"},
		{Key: "hench.testGate.rerunCommand", Value: text(&s.RerunCommand),
			Help: "the re-run of a failed gate, in which {suites} stands for the suites that failed"},
		{Key: "hench.testGate.protect", Value: globs(&s.Protect),
			Help: "paths, as globs, that an attempt fails by changing"},
		{Key: "hench.testGate.allowKnownFailures", Flag: "allow-known-failures", Value: boolean(&s.AllowKnownFailures),
			Help: "while the gate fails on the branch, land work under which no test newly fails or goes missing"},
		{Key: "hench.testGate.requireNewTest", Flag: "require-new-test", Value: boolean(&s.RequireNewTest),
			Help: "send back a change of code that no test shows"},
		{Key: "hench.skipFullTestGate", Flag: "skip-test-gate", Negated: "no-skip-test-gate", Value: boolean(&s.SkipGate),
			Help: "run no tests, and label every commit untested", NegatedHelp: "run the tests, even if a setting skips them"},
	}}, {"Review", []Setting{
		{Flag: "review", Negated: "no-review", Value: boolean(&s.Review.Self),
			Help: "have the agent review the work, in a fresh session", NegatedHelp: "have no review, even of work that changes old tests, or if a setting asks for one"},
		{Key: "hench.review.mode", Flag: "review-mode", Value: choice(&s.Review.Mode, "off", "self", "pair"),
			Help: "who reviews all work: no one, the same agent, or another maker's; when off, the same agent reviews work that changes old tests"},
		{Key: "hench.review.vendor", Flag: "reviewer", Value: choice(&s.Review.Vendor, "claude", "codex"),
			Help: "the reviewer of a pair; by default the one that does not do the work"},
		{Flag: "review-model", Value: text(&s.Review.Model),
			Help: "the reviewer's `model`, also where only changed tests call for one"},
		{Key: "hench.review.optional", Flag: "review-optional", Value: boolean(&s.Review.Optional),
			Help: "let work go on to the gate when the reviewer fails, unless it changes old tests"},
		{Key: "hench.review.rounds", Value: number(&s.Review.Rounds, 1, 3),
			Help: "how often the agent may repair a reviewer's must-fix findings"},
	}}, {"The run", []Setting{
		{Flag: "max-iterations", Value: limit(&s.MaxIterations),
			Help: "end the run after this many attempts, good or failed; a goal counts those of its earlier runs too"},
		{Flag: "max-tokens", Value: limit(&s.MaxTokens),
			Help: "end the run, in mid-attempt too, at this many tokens, cache reads and writes included"},
		{Key: "hench.tokenBudget", Alias: "hench.maxTokens", Flag: "token-budget", Value: number(&s.TokenBudget, 0, maxExact),
			Help: "the tokens, cache reads apart, that one task or step may use in a run; 0 is no limit"},
		{Key: "hench.maxTime", Flag: "max-time", Value: optional(&s.MaxTime, "duration", ParseDuration, FormatDuration),
			Help: "end the run after this long; 0 is no limit. A goal with no cap ends after 12h"},
		{Flag: "until", Value: optional(&s.Until, "time", parseTimeOfDay, TimeOfDay.String),
			Help: "end the run at this `time` of day, such as 07:00"},
		{Key: "hench.maxCost", Flag: "max-cost", Value: optional(&s.MaxCost, "dollars", parseDollars, formatDollars),
			Help: "end the run, in mid-attempt too, at this many dollars"},
		{Key: "hench.reserve", Flag: "reserve", Value: optional(&s.Reserve, "percent", parseShare, formatShare),
			Help: "leave this share of a subscription's usage window unused, such as 20%"},
		{Key: "hench.notify.command", Value: text(&s.NotifyCommand),
			Help: "a command to run when a run ends, gives up, starts a long wait or has a question"},
		{Key: "hench.notify.webhook", Private: true, Value: text(&s.NotifyWebhook),
			Help: "an address to which the same news is posted as JSON"},
		{Flag: "worktree", Value: boolean(&s.Worktree),
			Help: "land the work on a branch of its own, in a new checkout beside this one"},
		{Key: "hench.inPlace", Flag: "in-place", Value: boolean(&s.InPlace),
			Help: "have agents and gates work in this checkout, not in a slot; it must be clean, and left alone"},
		{Flag: "push", Value: boolean(&s.Push),
			Help: "push the run's branch after each commit"},
		{Key: "hench.preventSleep", Flag: "prevent-sleep", Value: onOff(&s.PreventSleep),
			Help: "keep the machine awake during a run"},
		{Key: "hench.commitMessage", Value: commitPreset{&s.Conventional},
			Help: `{"preset": "conventional"} gives a new goal's commits conventional subjects`},
		{Key: "hench.prices", Value: byName[Price]{&s.Prices, anyName, readPrice},
			Help: "dollars per million tokens for each model, as input, output, cacheRead and cacheWrite, where the agent reports no cost"},
	}}, {"Parallel runs", []Setting{
		{Key: "hench.parallel", Flag: "parallel", Value: number(&s.Parallel, 1, MaxSlots),
			Help: "work on this many tasks at once, each in a slot of its own"},
		{Key: "hench.gateJobs", Flag: "gate-jobs", Value: number(&s.GateJobs, 0, MaxSlots),
			Help: "the gates that may run at once; 0 is one for each slot"},
		{Key: "hench.gateEach", Flag: "gate-each", Value: boolean(&s.GateEach),
			Help: "give each commit a gate of its own, even where gates slow each other"},
		{Key: "hench.worktree.setup", Value: optional(&s.WorktreeSetup, "string", asIs, func(s string) string { return s }),
			Help: "the command that readies a slot, in place of the install that the lockfile calls for; empty runs none"},
		{Key: "hench.worktree.copy", Value: globs(&s.WorktreeCopy),
			Help: "ignored files, as globs, to copy into each slot"},
	}}, {"Pull requests", []Setting{
		{Key: "hench.forge.trust", Value: list(&s.Trusted),
			Help: "accounts whose comments and reviews count though they cannot write to the repo; an app's name ends in [bot]"},
		{Key: "hench.forge.interval", Value: duration(&s.LookInterval),
			Help: "how often a run looks at the forge for what is new"},
	}}, {"Failures", []Setting{
		{Key: "hench.maxFailedAttempts", Value: number(&s.MaxAttempts, 1, maxExact),
			Help: "failed attempts after which a task is stuck"},
		{Key: "hench.maxConsecutiveFailures", Value: number(&s.MaxConsecutiveFailures, 1, maxExact),
			Help: "failed steps in a row that end a goal"},
		{Key: "hench.rollbackOnFailure", Negated: "no-rollback", Value: boolean(&s.Rollback),
			Help: "shelve failed work, rather than leave it in the checkout and end the run there", NegatedHelp: "leave failed work in the checkout, and end the run there; implies --in-place"},
		{Key: "hench.retry.baseDelayMs", Value: duration(&s.Backoff),
			Help: "the pause after an agent crashes on a task; it doubles with each crash in a row"},
		{Key: "hench.retry.maxDelayMs", Value: duration(&s.MaxBackoff),
			Help: "the longest pause after a crash"},
		{Key: "hench.maxRateLimitWait", Flag: "max-rate-limit-wait", Value: duration(&s.WaitBudget),
			Help: "the longest that a run may wait, in all, for usage limits and outages; 0 never waits"},
	}}, {"Deadlines", []Setting{
		{Key: "hench.idleTimeout", Flag: "idle-timeout", Value: duration(&s.IdleTimeout),
			Help: "end an agent that prints nothing for this long"},
		{Key: "hench.attemptTimeout", Flag: "attempt-timeout", Value: duration(&s.AttemptTimeout),
			Help: "end an agent that works on one attempt for this long"},
		{Key: "hench.testGate.evidenceTimeout", Value: duration(&s.EvidenceTimeout),
			Help: "the most that one run of the tests on the old or the new code may take, for a commit's evidence"},
		{Key: "hench.gateTimeout", Alias: "hench.fullTestTimeoutMs", Flag: "gate-timeout", Value: duration(&s.GateTimeout),
			Help: "end a gate that runs for this long"},
		{Key: "hench.gitTimeout", Flag: "git-timeout", Value: duration(&s.GitTimeout),
			Help: "end a git command, with its hooks, signing or push, that runs for this long"},
	}}, {"Guardrails", []Setting{
		{Key: "hench.sandbox.mode", Flag: "sandbox", Value: onOff(&s.Sandbox),
			Help: "confine the writes of agents, gates and hooks"},
		{Key: "hench.sandbox.allowWrite", Value: list(&s.AllowWrite),
			Help: "further places where agents, gates and hooks may write"},
		{Key: "hench.guard.allowedCommands", Value: list(&s.Guard.Commands),
			Help: "shell commands that a task's agent may run, besides the guard's safe set"},
		{Key: "hench.guard.allowedGitSubcommands", Value: list(&s.Guard.GitSubcommands),
			Help: "git subcommands that a task's agent may run, besides those that stay in the checkout"},
		{Key: "hench.guard.blockedPaths", Value: globs(&s.Guard.Blocked),
			Help: "paths, as globs, that the built-in loop may neither read nor write"},
		{Key: "hench.guard.protectedPaths", Value: list(&s.Guard.Protected),
			Help: "paths that the built-in loop may not write; by default the backlog, hench's settings and .git"},
		{Key: "hench.guard.allowOutside", Value: boolean(&s.Guard.AllowOutside),
			Help: "let the guard pass writes outside the checkout, and the built-in loop's tools read there"},
		{Key: "hench.guard.commandTimeout", Value: duration(&s.Guard.CommandTimeout),
			Help: "the time that the built-in loop gives one command"},
		{Key: "hench.guard.maxFileSize", Value: number(&s.Guard.MaxFileSize, 1, maxExact),
			Help: "the bytes that the built-in loop may write to one file"},
	}}, {"The built-in loop", []Setting{
		{Key: "hench.maxTurns", Flag: "max-turns", Value: number(&s.MaxTurns, 1, maxExact),
			Help: "the model's replies in one call of the built-in loop; the flag also binds Claude Code, and is refused with other agents"},
		{Key: "hench.maxReplyTokens", Value: number(&s.MaxReplyTokens, 1, maxExact),
			Help: "the tokens in one reply, with its thinking; lowered for a model that allows fewer"},
		{Key: "hench.retry.maxRetries", Value: number(&s.MaxRetries, 0, 100),
			Help: "how often a failed request is sent again"},
		{Key: "hench.promptCache", Value: boolean(&s.PromptCache),
			Help: "ask Anthropic's API to cache prompts"},
		{Key: "hench.promptCacheTtl", Value: choice(&s.PromptCacheTTL, "5m", "1h"),
			Help: "how long the API keeps a cached prompt"},
	}}, {"Vendors and models", s.LLM.table()}}
}

// Origin is where a setting's value came from: a file, or a flag. It is zero for a default.
type Origin struct {
	File string
	Line int
	Key  string // as the file has it, which may be the alias
	Flag bool
}

// Origin returns where the setting with the given Name came from.
func (s *Settings) Origin(name string) Origin { return s.origins[name] }

// LendsCheckout reports whether the run works in the user's checkout, as it must to leave failed work there.
func (s *Settings) LendsCheckout() bool { return s.InPlace || !s.Rollback }
