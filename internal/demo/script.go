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

// lostDigits is what the sample's tests print about the script's one mistake.
const lostDigits = "FAIL: 'top 10 tips' gave 'top--tips', want 'top-10-tips'"

// Script answers a brief. It remembers nothing between calls,
// so it corrects its mistake only if the brief brings it the test's complaint.
func Script(req agent.Request) scripted.Turn {
	asked := func(title string) bool { return strings.Contains(req.Prompt, "Your task: "+title) }
	switch {
	case asked(caseTitle):
		return turn("I will lower the case first, and add a test.", "Capitals become small letters.",
			program(lowerCase, spacesToDashes),
			tests(joinsWords, keepsDigits, lowersCase))
	case asked(punctuationTitle) && strings.Contains(req.Prompt, lostDigits):
		return turn("My brief says "+lostDigits+". Digits must stay.", "Only letters, digits and dashes stay in a slug.",
			program(lowerCase, keepLettersAndDigits, spacesToDashes))
	case asked(punctuationTitle):
		return turn("Keeping only the letters should do it.", "Only letters and dashes stay in a slug.",
			program(lowerCase, keepLetters, spacesToDashes),
			tests(joinsWords, keepsDigits, lowersCase, dropsPunctuation))
	case asked(dashesTitle):
		return turn("One last stage can tidy the dashes.", "A slug has single dashes, and none at its ends.",
			program(lowerCase, keepLettersAndDigits, spacesToDashes, tidyDashes),
			tests(joinsWords, keepsDigits, lowersCase, dropsPunctuation, tidiesDashes))
	case asked(lengthTitle):
		return scripted.Turn{
			Say:    []string{"The task names no limit, and a guess would change people's links."},
			Result: core.Result{Summary: "The limit is the user's to choose.", Question: "How long may a slug be, and may the cut fall within a word?"},
		}
	default:
		return scripted.Turn{Result: core.Result{Summary: "The demo's script knows only its own tasks."}}
	}
}

func turn(remark, summary string, files ...scripted.File) scripted.Turn {
	return scripted.Turn{Say: []string{remark}, Write: files, Result: core.Result{Success: true, Summary: summary}}
}
