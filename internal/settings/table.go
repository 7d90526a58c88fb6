package settings

import (
	"strings"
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

// MaxSlots bounds the slots of one machine. It is far more than a machine can run agents for.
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
	Alias   string // another key for the same setting
	Flag    string
	Negated string // a flag that switches the setting off
	Value   Value
	Help    string
	// NegatedHelp is the help of the Negated flag.
	NegatedHelp string
	// Private is true for a secret, or an address that a secret is sent to. Such a setting is never read from a file that git tracks.
	Private bool
}

// Name returns the setting's key, or its flag if it has no key.
func (s Setting) Name() string {
	if s.Key == "" {
		return "--" + s.Flag
	}
	return s.Key
}

// isSecret reports whether the setting's value must never be shown or committed.
func (s Setting) isSecret() bool {
	return strings.HasSuffix(s.Key, ".api_key") || s.Key == "hench.notify.webhook"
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

// Groups lists the settings by topic, each bound to its field of s.
func (s *Settings) Groups() []Group {
	return []Group{{"The agent", []Setting{
		{Key: "hench.agent", Flag: "agent", Value: agentList(&s.Agents),
			Help: "the `agent` that does the work (default claude); in a list such as claude,codex the next takes over at a usage limit"},
		{Key: "hench.provider", Flag: "provider", Value: choice(&s.Provider, "cli", "api"),
			Help: "what calls the model: with cli the agent's own program, and with api hench's built-in loop"},
		{Flag: "model", Value: text(&s.Model),
			Help: "the `model` that the agent uses; by default the agent chooses"},
		{Key: "hench.fallbackModel", Flag: "fallback-model", Value: text(&s.FallbackModel),
			Help: "a `model` to use for one attempt, without waiting, when the usual one is at its usage limit"},
		{Key: "hench.permissionMode", Flag: "permission-mode", Value: choice(&s.PermissionMode, "default", "manual", "acceptEdits", "auto", "dontAsk", "bypassPermissions", "plan"),
			Help: "Claude Code's permission `mode`, which is acceptEdits for a task by default"},
		{Key: "hench.agentModel", Value: byName[string]{&s.AgentModels, agentName, someText},
			Help: "the model for each agent, unless a flag, the task or hench.models names one"},
		{Key: "hench.agentPathOverride", Value: byName[string]{&s.AgentPaths, agentName, programPath},
			Help: "the program for each agent, if it is not the usual one on PATH"},
		{Key: "hench.agentArgsOverride", Value: byName[[]string]{&s.AgentArgs, agentName, agentArgs},
			Help: "extra arguments for each agent's program; a permission flag among them replaces hench's own"},
		{Key: "hench.acpRegistryOverrides", Value: byName[string]{&s.ACPCommands, acpName, someText},
			Help: "the command line that starts each agent of the form acp:NAME"},
	}}, {"The gate", []Setting{
		{Flag: "gate", Value: text(&s.Gate),
			Help: "the test `command` that work must pass; with auto, work lands untested until the tests first pass"},
		{Key: "hench.testGate.command", Value: text(&s.GateTemplate),
			Help: "a gate that overrides fullTestCommand; {base} in it stands for the commit that the work starts from"},
		{Key: "hench.fullTestCommand", Alias: "hench.gate", Value: text(&s.TestCommand),
			Help: "the project's test command, which is the gate; by default hench detects it"},
		{Key: "hench.testGate.rerunCommand", Value: text(&s.RerunCommand),
			Help: "the command that runs the failed tests again, to tell whether they are flaky; {suites} in it stands for the suites that failed"},
		{Key: "hench.testGate.protect", Value: globs(&s.Protect),
			Help: "globs of the paths that an agent must not change; an attempt that changes one fails"},
		{Key: "hench.testGate.allowKnownFailures", Flag: "allow-known-failures", Value: boolean(&s.AllowKnownFailures),
			Help: "if the gate already fails on the branch, land work as long as no other test fails or goes missing"},
		{Key: "hench.testGate.requireNewTest", Flag: "require-new-test", Value: boolean(&s.RequireNewTest),
			Help: "send a change of code back to the agent unless it has a test that fails without it"},
		{Key: "hench.skipFullTestGate", Flag: "skip-test-gate", Negated: "no-skip-test-gate", Value: boolean(&s.SkipGate),
			Help: "run no tests, and label every commit untested", NegatedHelp: "run the tests, even if a setting skips them"},
	}}, {"Review", []Setting{
		{Flag: "review", Negated: "no-review", Value: boolean(&s.Review.Self),
			Help: "have the agent review the work, in a fresh session", NegatedHelp: "review nothing, even if the work changes old tests or a setting asks for a review"},
		{Key: "hench.review.mode", Flag: "review-mode", Value: choice(&s.Review.Mode, "off", "self", "pair"),
			Help: "who reviews the work: self is the same agent, and pair is another vendor's; with off, only work that changes old tests is reviewed"},
		{Key: "hench.review.vendor", Flag: "reviewer", Value: choice(&s.Review.Vendor, "claude", "codex"),
			Help: "the agent that reviews in the mode pair; by default the one that does not do the work"},
		{Flag: "review-model", Value: text(&s.Review.Model),
			Help: "the `model` for every review, including those of changed tests"},
		{Key: "hench.review.optional", Flag: "review-optional", Value: boolean(&s.Review.Optional),
			Help: "if the reviewer cannot run, let the work go on to the gate, unless the work changes old tests"},
		{Key: "hench.review.rounds", Value: number(&s.Review.Rounds, 1, 3),
			Help: "how many times the agent may repair the faults that a reviewer says must be fixed"},
	}}, {"The run", []Setting{
		{Flag: "max-iterations", Value: limit(&s.MaxIterations),
			Help: "end the run after this many attempts; a resumed goal also counts its earlier ones"},
		{Flag: "max-tokens", Value: limit(&s.MaxTokens),
			Help: "end the run at this many tokens, counting cache reads and writes, even during an attempt"},
		{Key: "hench.tokenBudget", Alias: "hench.maxTokens", Flag: "token-budget", Value: number(&s.TokenBudget, 0, maxExact),
			Help: "the tokens that one task or step may use in a run, not counting cache reads; 0 is no limit"},
		{Key: "hench.maxTime", Flag: "max-time", Value: optional(&s.MaxTime, "duration", ParseDuration, FormatDuration),
			Help: "end the run after this long, such as 8h; 0 is no limit"},
		{Flag: "until", Value: optional(&s.Until, "time", parseTimeOfDay, TimeOfDay.String),
			Help: "end the run at this `time` of day, such as 07:00"},
		{Key: "hench.maxCost", Flag: "max-cost", Value: optional(&s.MaxCost, "dollars", parseDollars, formatDollars),
			Help: "end the run at this cost, even during an attempt"},
		{Key: "hench.reserve", Flag: "reserve", Value: optional(&s.Reserve, "percent", parseShare, formatShare),
			Help: "leave this share of a subscription's usage window unused, such as 20%"},
		{Key: "hench.notify.command", Value: text(&s.NotifyCommand),
			Help: "a command to run when a run ends, gives up, starts a long wait or has a question"},
		{Key: "hench.notify.webhook", Private: true, Value: text(&s.NotifyWebhook),
			Help: "an address to which each notification is posted as JSON"},
		{Flag: "worktree", Value: boolean(&s.Worktree),
			Help: "land the work on a branch of its own, in a new checkout beside this one"},
		{Key: "hench.inPlace", Flag: "in-place", Value: boolean(&s.InPlace),
			Help: "have agents and gates work in your checkout, not in a slot; the checkout must be clean, and you must not edit it during the run"},
		{Flag: "push", Value: boolean(&s.Push),
			Help: "push the run's branch after each commit"},
		{Key: "hench.preventSleep", Flag: "prevent-sleep", Value: onOff(&s.PreventSleep),
			Help: "keep the machine awake during a run"},
		{Key: "hench.commitMessage", Value: commitPreset{&s.Conventional},
			Help: `{"preset": "conventional"} gives the commits of a new goal Conventional Commits subjects`},
		{Key: "hench.prices", Value: byName[Price]{&s.Prices, anyName, readPrice},
			Help: "each model's price in dollars per million tokens, as input, output, cacheRead and cacheWrite; it is used if the agent reports no cost"},
	}}, {"Parallel runs", []Setting{
		{Key: "hench.parallel", Flag: "parallel", Value: number(&s.Parallel, 1, MaxSlots),
			Help: "work on this many tasks at once, each in a slot of its own"},
		{Key: "hench.gateJobs", Flag: "gate-jobs", Value: number(&s.GateJobs, 0, MaxSlots),
			Help: "run up to this many gates at once; 0 is one for each slot"},
		{Key: "hench.gateEach", Flag: "gate-each", Value: boolean(&s.GateEach),
			Help: "in a parallel run, test each commit by itself, and never several in one batch"},
		{Key: "hench.worktree.setup", Value: optional(&s.WorktreeSetup, "string", asIs, func(s string) string { return s }),
			Help: "the command that sets up a slot; by default hench installs the packages of the lockfile, and an empty command runs nothing"},
		{Key: "hench.worktree.copy", Value: globs(&s.WorktreeCopy),
			Help: "globs of the ignored files to copy from your checkout into each slot"},
	}}, {"Pull requests", []Setting{
		{Key: "hench.forge.trust", Value: list(&s.Trusted),
			Help: "accounts whose comments and reviews hench acts on, although they cannot write to the repo; an app's name ends in [bot]"},
		{Key: "hench.forge.interval", Value: duration(&s.LookInterval),
			Help: "how often a run asks the forge for new issues, checks and comments"},
	}}, {"Failures", []Setting{
		{Key: "hench.maxFailedAttempts", Value: number(&s.MaxAttempts, 1, maxExact),
			Help: "the number of failed attempts in a row after which a task is stuck"},
		{Key: "hench.maxConsecutiveFailures", Value: number(&s.MaxConsecutiveFailures, 1, maxExact),
			Help: "the number of failed steps in a row after which a goal ends"},
		{Key: "hench.rollbackOnFailure", Negated: "no-rollback", Value: boolean(&s.Rollback),
			Help: "shelve failed work and go on; if this is false, the run works in your checkout, and ends with a stuck task's work left there", NegatedHelp: "leave failed work in the checkout, and end the run when a task gets stuck; implies --in-place"},
		{Key: "hench.retry.baseDelayMs", Value: duration(&s.Backoff),
			Help: "the pause after an agent crashes on a task; it doubles with each crash in a row"},
		{Key: "hench.retry.maxDelayMs", Value: duration(&s.MaxBackoff),
			Help: "the longest pause after a crash"},
		{Key: "hench.maxRateLimitWait", Flag: "max-rate-limit-wait", Value: duration(&s.WaitBudget),
			Help: "the total time that a run may wait for usage limits and outages; 0 never waits"},
	}}, {"Deadlines", []Setting{
		{Key: "hench.idleTimeout", Flag: "idle-timeout", Value: duration(&s.IdleTimeout),
			Help: "end an agent that prints nothing for this long"},
		{Key: "hench.attemptTimeout", Flag: "attempt-timeout", Value: duration(&s.AttemptTimeout),
			Help: "end an agent that works on one attempt for this long"},
		{Key: "hench.testGate.evidenceTimeout", Value: duration(&s.EvidenceTimeout),
			Help: "the time limit for each extra run of the tests that gathers a commit's evidence"},
		{Key: "hench.gateTimeout", Alias: "hench.fullTestTimeoutMs", Flag: "gate-timeout", Value: duration(&s.GateTimeout),
			Help: "end a gate that runs for this long"},
		{Key: "hench.gitTimeout", Flag: "git-timeout", Value: duration(&s.GitTimeout),
			Help: "end a git command that runs for this long, including its hooks and signing"},
	}}, {"Guardrails", []Setting{
		{Key: "hench.sandbox.mode", Flag: "sandbox", Value: onOff(&s.Sandbox),
			Help: "limit where agents, gates and hooks may write"},
		{Key: "hench.sandbox.allowWrite", Value: list(&s.AllowWrite),
			Help: "further paths where agents, gates and hooks may write"},
		{Key: "hench.guard.allowedCommands", Value: list(&s.Guard.Commands),
			Help: "shell commands that a task's agent may run besides those that are allowed by default, each given by its first words"},
		{Key: "hench.guard.allowedGitSubcommands", Value: list(&s.Guard.GitSubcommands),
			Help: "git subcommands that a task's agent may run besides those that are allowed by default"},
		{Key: "hench.guard.blockedPaths", Value: globs(&s.Guard.Blocked),
			Help: "globs of the paths that the built-in loop may neither read nor write"},
		{Key: "hench.guard.protectedPaths", Value: list(&s.Guard.Protected),
			Help: "paths that the built-in loop may not write; by default the backlog, hench's settings and .git"},
		{Key: "hench.guard.allowOutside", Value: boolean(&s.Guard.AllowOutside),
			Help: "allow an agent's commands to write outside its slot, and the built-in loop to read there; the sandbox still applies"},
		{Key: "hench.guard.commandTimeout", Value: duration(&s.Guard.CommandTimeout),
			Help: "the time limit for each command that the built-in loop runs"},
		{Key: "hench.guard.maxFileSize", Value: number(&s.Guard.MaxFileSize, 1, maxExact),
			Help: "the largest file, in bytes, that the built-in loop may write"},
	}}, {"The built-in loop", []Setting{
		{Key: "hench.maxTurns", Flag: "max-turns", Value: number(&s.MaxTurns, 1, maxExact),
			Help: "the most replies of the model in one call of the built-in loop; the flag also limits Claude Code, and other agents refuse it"},
		{Key: "hench.maxReplyTokens", Value: number(&s.MaxReplyTokens, 1, maxExact),
			Help: "the most tokens in one reply, including its thinking; hench lowers this for a model that allows fewer"},
		{Key: "hench.retry.maxRetries", Value: number(&s.MaxRetries, 0, 100),
			Help: "how many times a failed request is sent again"},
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

// LendsCheckout reports whether the run works in the user's checkout. A run that leaves failed work there has to.
func (s *Settings) LendsCheckout() bool { return s.InPlace || !s.Rollback }
