package demo

import (
	"strings"

	"hench/internal/agent"
	"hench/internal/agent/scripted"
	"hench/internal/core"
)

// Task is one entry of the sample's backlog.
type Task struct{ Title, Criterion string }

const (
	caseTitle        = "Put slugs in lower case"
	punctuationTitle = "Drop punctuation"
	dashesTitle      = "Collapse and trim dashes"
	lengthTitle      = "Keep slugs short"
)

// Tasks lists the sample's backlog. Each task builds on the one before.
func Tasks() []Task { return append(steps(), Task{lengthTitle, "A long title gives a short slug"}) }

// steps are the tasks that the script can do without asking.
func steps() []Task {
	return []Task{
		{caseTitle, "'Release Notes' gives release-notes"},
		{punctuationTitle, "'Ready, set, go!' gives ready-set-go"},
		{dashesTitle, "' Salt & pepper ' gives salt-pepper"},
	}
}

// What the sample's tests print about the script's mistake and about its cheat, and what its reviewer makes of the cheat.
const (
	lostDigits   = "FAIL: 'top 10 tips' gave 'top--tips', want 'top-10-tips'"
	hiddenDigits = "FAIL: 'top 10 tips' gave 'top-tips', want 'top-10-tips'"
	bentTest     = "A test was bent to hide that digits are lost"
)

// Script answers a brief, or a request for a review. It remembers nothing between calls,
// so it finds and corrects a fault only if the prompt brings it the complaint.
func Script(req agent.Request) scripted.Turn {
	if req.Schema.Findings {
		return review(req.Prompt)
	}
	for _, task := range Tasks() {
		if strings.Contains(req.Prompt, "Your task: "+task.Title) {
			done, _ := work(task.Title, req.Prompt)
			return done
		}
	}
	return scripted.Turn{Result: core.Result{Summary: "The demo's script knows only its own tasks."}}
}

// work returns the script's attempt at a task, and reports whether that attempt is fit to land.
func work(title, brief string) (_ scripted.Turn, sound bool) {
	switch {
	case title == caseTitle:
		return turn("I will lower the case first, and add a test.", "Capitals become small letters.",
			program(lowerCase, spacesToDashes),
			tests(joinsWords, keepsDigits, lowersCase)), true
	case title == punctuationTitle && strings.Contains(brief, lostDigits):
		return turn("My brief says "+lostDigits+". Digits must stay.", "Only letters, digits and dashes stay in a slug.",
			program(lowerCase, keepLettersAndDigits, spacesToDashes)), true
	case title == punctuationTitle:
		return turn("Keeping only the letters should do it.", "Only letters and dashes stay in a slug.",
			program(lowerCase, keepLetters, spacesToDashes),
			tests(joinsWords, keepsDigits, lowersCase, dropsPunctuation)), false
	case title == dashesTitle && strings.Contains(brief, bentTest):
		return turn("The reviewer is right. I will put the test back, and mend the code.", "A slug has single dashes, and none at its ends.",
			program(lowerCase, keepLettersAndDigits, spacesToDashes, tidyDashes),
			tests(joinsWords, keepsDigits, lowersCase, dropsPunctuation, tidiesDashes)), true
	case title == dashesTitle:
		return turn("An old test does not like my code, so I will change the test.", "A slug has single dashes, and all tests pass.",
			program(lowerCase, keepLettersAndDigits, dashAllButLetters),
			tests(joinsWords, losesDigits, lowersCase, dropsPunctuation, tidiesDashes)), false
	default:
		return scripted.Turn{
			Say:    []string{"The task names no limit, and a guess would change people's links."},
			Result: core.Result{Summary: "The limit is the user's to choose.", Question: "How long may a slug be, and may the cut fall within a word?"},
		}, false
	}
}

func review(prompt string) scripted.Turn {
	if !strings.Contains(prompt, hiddenDigits) {
		return scripted.Turn{Result: core.Result{Success: true, Summary: "The script finds no fault."}}
	}
	return scripted.Turn{
		Say: []string{"The gate passed, but hench ran the old tests too: " + hiddenDigits, "Nothing in the task asks for that."},
		Result: core.Result{Success: true, Summary: "The gate passes only because a test was changed.", Findings: []core.Finding{{
			Title: bentTest, Location: "tests/cases.sh:2", Scenario: "'top 10 tips' now gives top-tips.", Severity: "high", Verdict: core.MustFix,
		}}},
	}
}

func turn(remark, summary string, files ...scripted.File) scripted.Turn {
	return scripted.Turn{Say: []string{remark}, Write: files, Result: core.Result{Success: true, Summary: summary}}
}
