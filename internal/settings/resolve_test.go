package settings

import (
	"strings"
	"testing"

	"hench/internal/jsonedit"

	"github.com/tidwall/gjson"
)

// chain is one piece of work's settings, and what they should come to.
type chain struct {
	flags, saved, hench, llm string // all but the flags are the insides of a JSON object
	// want has "setting=value@source" for each setting that matters, and the code of each warning and refusal.
	want string
}

func (c chain) settings(t *testing.T) *Settings {
	t.Helper()
	s := load(t, map[string]string{sharedFile: `{"hench": {` + c.hench + `}, "llm": {` + c.llm + `}}`})
	if err := applyArgs(s.Settings, strings.Fields(c.flags)...); err != nil || s.err != nil {
		t.Fatal(err, s.err)
	}
	return s.Settings
}

func check(t *testing.T, chains ...chain) {
	t.Helper()
	for _, name := range []string{"ANTHROPIC_MODEL", "CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY"} {
		t.Setenv(name, "")
	}
	for _, c := range chains {
		saved, err := ParseRunBlock([]byte("{" + c.saved + "}"))
		if err != nil {
			t.Fatal(err)
		}
		r := c.settings(t).Resolve(Query{Saved: saved})
		var got []string
		for word := range strings.FieldsSeq(c.want) {
			if name, _, ok := strings.Cut(word, "="); ok {
				setting := gjson.Get(jsonedit.Encode(r), name)
				got = append(got, name+"="+setting.Get("value").String()+"@"+setting.Get("source").Str)
			}
		}
		for _, warning := range r.Warnings {
			got = append(got, warning.Code)
		}
		for _, refusal := range r.Refusals {
			got = append(got, "refused:"+refusal.Code)
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%+v\n got %s", c, strings.Join(got, " "))
		}
	}
}

func TestAFlagOutranksTheSavedBlockWhichOutranksTheProject(t *testing.T) {
	const saved = `"maxTurns": 2, "tokenBudget": 0, "permissionMode": "default", "skipTestGate": false`
	const project = `"maxTurns": 3, "tokenBudget": 30, "permissionMode": "plan", "skipFullTestGate": true`
	check(t,
		chain{flags: "--max-turns=1 --token-budget=10 --permission-mode=acceptEdits --skip-test-gate", saved: saved, hench: project,
			want: "maxTurns=1@cli-flag tokenBudget=10@cli-flag permissionMode=acceptEdits@cli-flag skipTestGate=true@cli-flag"},
		chain{saved: saved, hench: project,
			want: "maxTurns=2@task.run tokenBudget=0@task.run permissionMode=default@task.run skipTestGate=false@task.run"},
		chain{hench: project,
			want: "maxTurns=3@hench.maxTurns tokenBudget=30@hench.tokenBudget permissionMode=plan@hench.permissionMode skipTestGate=true@hench.skipFullTestGate"},
		chain{want: "maxTurns=50@built-in tokenBudget=0@built-in permissionMode=acceptEdits@autonomous-default skipTestGate=false@built-in"})
}

func TestPrecedenceIsPerSetting(t *testing.T) {
	check(t, chain{flags: "--max-turns=1", saved: `"tier": "light"`, hench: `"maxTokens": 9`, llm: `"vendor": "codex"`,
		want: "maxTurns=1@cli-flag model=gpt-6-luna@task.run.tier tokenBudget=9@hench.maxTokens vendor=codex@llm.vendor refused:max-turns-unsupported"})
}

func TestASavedProviderChoosesTheLoop(t *testing.T) {
	check(t,
		chain{saved: `"provider": "api"`, want: "provider=api@task.run"},
		chain{saved: `"provider": "cli"`, hench: `"provider": "api"`, want: "provider=cli@task.run"},
		chain{saved: `"provider": "api"`, llm: `"vendor": "codex"`, want: "provider=api@task.run"},
		chain{flags: "--provider=cli", saved: `"provider": "api"`, want: "provider=cli@cli-flag"})
}

func TestTheAgentModelIsFlagThenPinThenTierThenHenchModelsThenLLMThenDefault(t *testing.T) {
	const pin, tier, hench, llm = `"models": {"claude": "pinned"}, `, `"tier": "heavy"`, `"models": {"claude": "ours"}`, `"model": "top", "claude": {"model": "vendors"}`
	check(t,
		chain{"--model=flagged", pin + tier, hench, llm, "model=flagged@cli-flag"},
		chain{"", pin + tier, hench, llm, "model=pinned@task.run.models"},
		chain{"", tier, hench, llm, "model=opus@task.run.tier"},
		chain{"", "", hench, llm, "model=ours@hench.models.claude"},
		chain{llm: llm + `, "tiers": {"claude": {"standard": "tiered"}}`, want: "model=tiered@llm.tiers.claude.standard"},
		chain{llm: llm, want: "model=top@llm.model"},
		chain{llm: `"claude": {"model": "vendors"}`, want: "model=vendors@llm.claude.model"},
		chain{llm: `"routes": {"*": "heavy", "agent.*": "light"}`, want: "model=haiku@vendor-default"},
		chain{flags: "--provider=api", want: "model=sonnet@vendor-default"},
		chain{llm: `"vendor": "codex"`, want: "model=@agent-default"},
		chain{want: "model=@agent-default"})
}

func TestModelIntentIsPortableBetweenVendors(t *testing.T) {
	const saved = `"tier": "heavy", "models": {"claude": "claude-x"}`
	check(t,
		chain{saved: saved, want: "model=claude-x@task.run.models"},
		chain{saved: saved, llm: `"vendor": "codex"`, want: "model=gpt-6.3-astra@task.run.tier"},
		chain{saved: saved, llm: `"vendor": "google", "tiers": {"google": {"heavy": "big"}}`, want: "model=big@task.run.tier provider=api@vendor-default"})
}

func TestTheReviewModelIsFlagThenPinThenTierThenLLMThenTheVendorsDefault(t *testing.T) {
	const pin, tier, llm = `"reviewModels": {"claude": "pinned"}, `, `"reviewTier": "light"`, `"reviewModel": "top", "claude": {"reviewModel": "vendors"}`
	check(t,
		chain{"--review --review-model=flagged", pin + tier, "", llm, "reviewModel=flagged@cli-flag"},
		chain{"--review", pin + tier, "", llm, "reviewModel=pinned@task.run.reviewModels"},
		chain{"--review", tier, "", llm, "reviewModel=haiku@task.run.reviewTier"},
		chain{"--review", "", "", llm, "reviewModel=vendors@llm.claude.reviewModel"},
		chain{flags: "--review", llm: `"reviewModel": "top"`, want: "reviewModel=top@llm.reviewModel"},
		chain{flags: "--review --model=haiku", want: "reviewModel=@agent-default"},
		chain{flags: "--review-mode=pair", saved: pin + tier, want: "reviewModel=gpt-6-luna@task.run.reviewTier"},
		chain{flags: "--review-mode=pair", llm: `"reviewModel": "opus"`, want: "reviewModel=@agent-default"})
}

func TestWhoReviewsIsFlagThenReviewModeThenReviewThenTheProject(t *testing.T) {
	const both, project = `"reviewMode": "pair", "review": false`, `"review": {"mode": "self"}`
	check(t,
		chain{"--review-mode=off", both, project, "", "reviewMode=off@cli-flag"},
		chain{"--review", both, project, "", "reviewMode=self@cli-flag"},
		chain{"", both, project, "", "reviewMode=pair@task.run review=true@task.run"},
		chain{"", `"review": false`, project, "", "reviewMode=off@task.run"},
		chain{saved: `"review": true`, want: "reviewMode=self@task.run"},
		chain{hench: project, want: "reviewMode=self@hench.review.mode"},
		chain{want: "reviewMode=off@built-in"})
}

func TestThePairReviewerIsFlagThenSavedThenTheProjectThenTheOtherVendor(t *testing.T) {
	const pair, saved, project = "--review-mode=pair --agent=gemini", `"reviewVendor": "codex"`, `"review": {"vendor": "claude"}`
	check(t,
		chain{pair + " --reviewer=claude", saved, project, "", "reviewVendor=claude@cli-flag"},
		chain{pair, saved, project, "", "reviewVendor=codex@task.run"},
		chain{pair, "", project, "", "reviewVendor=claude@hench.review.vendor"},
		chain{flags: "--review-mode=pair", want: "reviewVendor=codex@built-in"},
		chain{flags: "--review-mode=pair --agent=codex", want: "reviewVendor=claude@built-in"})
}

func TestAFlagForAReviewThatIsNotOnGetsAWarning(t *testing.T) {
	check(t,
		chain{flags: "--reviewer=codex", want: "reviewMode=off@built-in review-flag-idle"},
		chain{flags: "--review --reviewer=codex", want: "reviewVendor=claude@built-in review-flag-idle"},
		chain{flags: "--review-optional", want: "review-flag-idle"},
		chain{flags: "--reviewer=codex --review-optional", saved: `"reviewMode": "pair"`, want: "reviewVendor=codex@cli-flag"})
}

func TestASavedReviewerThatIsTheExecutorIsSkippedWithAWarning(t *testing.T) {
	check(t,
		chain{saved: `"reviewMode": "pair", "reviewVendor": "claude"`, want: "reviewVendor=codex@built-in saved-review-unsupported"},
		chain{flags: "--reviewer=claude", saved: `"reviewMode": "pair"`, want: "reviewVendor=codex@built-in saved-review-unsupported"},
		chain{flags: "--reviewer=claude --review-mode=pair", want: "refused:reviewer-is-executor"})
}

func TestASavedModelThatTheVendorCannotRunIsSkippedAndTheChainGoesOn(t *testing.T) {
	check(t,
		chain{saved: `"models": {"claude": "gpt-5.5"}, "tier": "light"`, want: "model=haiku@task.run.tier saved-model-incompatible"},
		chain{flags: "--review", saved: `"reviewModels": {"claude": "gpt-5.5"}`, want: "reviewModel=@agent-default saved-model-incompatible"},
		chain{saved: `"tier": "heavy"`, llm: `"vendor": "local", "model": "qwen"`, want: "model=qwen@llm.model saved-model-incompatible"},
		chain{llm: `"model": "gpt-5.5"`, want: "refused:model-vendor-mismatch"})
}

func TestASavedProviderThatTheVendorHasNoLoopForIsSkipped(t *testing.T) {
	check(t,
		chain{flags: "--agent=pi", saved: `"provider": "api"`, want: "provider=cli@built-in saved-provider-unavailable"},
		chain{saved: `"provider": "cli"`, llm: `"vendor": "google"`, want: "provider=api@vendor-default saved-provider-unavailable"},
		chain{flags: "--agent=pi --provider=api", want: "refused:provider-unsupported"})
}

func TestTheBuiltInLoopReviewsItselfWithItsOwnModelUnlessOneIsNamed(t *testing.T) {
	check(t,
		chain{flags: "--provider=api --model=mine", saved: `"review": true`, want: "reviewMode=self@task.run reviewModel=mine@cli-flag"},
		chain{flags: "--review", saved: `"provider": "api"`, want: "provider=api@task.run reviewMode=self@cli-flag"},
		chain{flags: "--review", llm: `"vendor": "local", "model": "qwen"`, want: "reviewVendor=local@built-in reviewModel=qwen@llm.model"},
		chain{flags: "--review --provider=api", llm: `"reviewModel": "top"`, want: "reviewModel=top@llm.reviewModel"},
		chain{flags: "--review-mode=pair --provider=api", want: "reviewModel=@agent-default"})
}

func TestTheReviewerOnCallHasTheAuthorsModelUnlessOneIsNamed(t *testing.T) {
	check(t,
		chain{want: "reviewOnCall=true@built-in reviewVendor=claude@built-in reviewModel=@agent-default"},
		chain{flags: "--model=haiku --review-mode=off", want: "reviewOnCall=true@cli-flag reviewModel=haiku@cli-flag"},
		chain{flags: "--review-model=opus", want: "review=false@built-in reviewModel=opus@cli-flag"},
		chain{saved: `"review": false, "reviewTier": "light"`, want: "reviewOnCall=true@task.run reviewModel=haiku@task.run.reviewTier"},
		chain{llm: `"reviewModel": "top"`, want: "reviewModel=top@llm.reviewModel"},
		chain{"--review-model=gpt-5.5", `"review": false`, `"review": {"mode": "pair"}`, "", "reviewModel=@agent-default"},
		chain{flags: "--review", want: "reviewOnCall=false@cli-flag"},
		chain{flags: "--no-review", saved: `"review": true`, want: "review=false@cli-flag reviewOnCall=false@cli-flag reviewModel=@built-in"})
}

func TestASavedPermissionModeOutsideClaudeIsSkipped(t *testing.T) {
	check(t,
		chain{flags: "--agent=codex", saved: `"permissionMode": "default"`, want: "permissionMode=@vendor-unsupported saved-permission-mode-dropped"},
		chain{flags: "--permission-mode=plan", saved: `"provider": "api"`, want: "saved-permission-mode-dropped"})
}

func TestNoSavedValueIsEverARefusal(t *testing.T) {
	var blocks []*RunBlock
	wrong := map[string]string{Claude: "gpt-5", Codex: "opus", Google: "opus"}
	for _, provider := range []string{"", "cli", "api"} {
		for _, mode := range []string{"", "off", "self", "pair"} {
			for _, reviewer := range []string{"", Claude, Codex} {
				blocks = append(blocks, &RunBlock{Provider: provider, ReviewMode: mode, ReviewVendor: reviewer, Models: wrong, ReviewTier: "heavy", PermissionMode: "default"})
			}
		}
	}
	for _, vendor := range Vendors() {
		for _, hench := range []string{"", `"provider": "api"`, `"agent": "pi"`, `"review": {"mode": "pair"}`, `"review": {"vendor": "claude"}`} {
			for _, flags := range []string{"", "--review", "--review-mode=pair", "--reviewer=claude", "--provider=api"} {
				s := chain{flags: flags, hench: hench, llm: `"vendor": "` + vendor + `"`}.settings(t)
				for _, block := range blocks {
					if refusals := s.Resolve(Query{Saved: block}).Refusals; refusals != nil && s.Resolve(Query{}).Refusals == nil {
						t.Errorf("%s %s %s with %s: %v", vendor, hench, flags, jsonedit.Encode(block), refusals)
					}
				}
			}
		}
	}
}

func TestTheNoFlagsOutrankTheSavedBlockAndTheProjectAlike(t *testing.T) {
	check(t,
		chain{"--no-review --no-skip-test-gate", `"reviewMode": "pair", "skipTestGate": true`, `"review": {"mode": "self"}, "skipFullTestGate": true`, "",
			"review=false@cli-flag skipTestGate=false@cli-flag"},
		chain{flags: "--gate=make", saved: `"skipTestGate": true`, want: "skipTestGate=false@cli-flag"})
}

func TestNoReviewCarriesTheSavedReviewModelAndReviewOptionalWithIt(t *testing.T) {
	const saved = `"review": true, "reviewModels": {"claude": "opus"}, "reviewOptional": true`
	check(t,
		chain{saved: saved, want: "reviewModel=opus@task.run.reviewModels reviewOptional=true@task.run"},
		chain{flags: "--no-review", saved: saved, want: "reviewModel=@built-in reviewOptional=false@built-in"})
}

func TestEachSettingThatTheSavedBlockWonHasTheProjectsFallback(t *testing.T) {
	check(t, chain{flags: "--token-budget=5", saved: `"tier": "heavy", "maxTurns": 2, "tokenBudget": 9, "review": true, "reviewTier": "light"`, hench: `"maxTurns": 3`,
		want: "model.fallback=@agent-default maxTurns.fallback=3@hench.maxTurns reviewMode.fallback=off@built-in " +
			"reviewModel.fallback=@agent-default tokenBudget.fallback=@ provider.fallback=@"})
}

func TestWeightIsTheTierOfTheModelActuallyUsed(t *testing.T) {
	s := chain{llm: `"codex": {"model": "gpt-6.3-astra"}, "tiers": {"google": {"light": "gemini-4-argon"}}`}.settings(t)
	for _, tt := range []struct{ vendor, model, want string }{
		{Claude, "opus", "heavy"}, {Claude, "claude-sonnet-5-6", "standard"}, {Claude, "claude-haiku-5-5-20261001", "light"},
		{Claude, "claude-2", "custom"}, {"", "opus", "custom"}, {Local, "", "custom"},
		{Codex, "gpt-6.3-astra", "standard"}, // the routed one of two
		{Google, "gemini-4-argon", "heavy"},  // else the heavier
	} {
		if got := s.LLM.Weight(tt.vendor, tt.model); got != tt.want {
			t.Errorf("%+v: got %s", tt, got)
		}
	}
}
