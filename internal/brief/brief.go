// Package brief writes the prompts that agents get.
package brief

import (
	"embed"
	"fmt"
	"strings"
	"sync"
	"text/template"
	"unicode/utf8"

	"hench/internal/core"
)

// Checks is the part of every prompt that is about the gate, the user's notes and the state of the checkout.
type Checks struct {
	Gate         string // the command that judges the work, or empty for none
	Advises      bool   // the gate has never passed, and until it does, work lands untested
	StartFailure string // the gate's digest, if it fails before any work

	KnownFailures  bool // the work need not fix the failures in StartFailure
	RequireNewTest bool // the work lands only with a test that fails without it

	// RefusedBy is the outcome of the last attempt, if the checkout holds that attempt's work to repair.
	RefusedBy core.Outcome
	Digest    string // the output that says why the work was refused

	Steering []string // the user's notes
	Lessons  []string // facts about the repo, the most important first
	Metric   string   // describes the metric that scores the work; empty if there is none

	Resumed bool // the checkout holds this attempt's own partial work
}

// Clip cuts text to at most limit characters, and then says how many it dropped.
func Clip(text string, limit int) string {
	count := 0
	for offset := range text {
		if count == limit {
			return fmt.Sprintf("%s\n[%d more characters left out]", text[:offset], utf8.RuneCountInString(text[offset:]))
		}
		count++
	}
	return text
}

//go:embed templates/*.tmpl
var templateFiles embed.FS

var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"clip":    func(limit int, text string) string { return Clip(strings.TrimSpace(text), limit) },
		"line":    oneLine,
		"join":    strings.Join,
		"fence":   fence,
		"failure": Failure,
		"item":    listItem,
	}).ParseFS(templateFiles, "templates/*.tmpl"))
})

func render(name string, data any) string {
	var text strings.Builder
	if err := templates().ExecuteTemplate(&text, name, data); err != nil {
		panic(err) // the templates and their inputs' types are fixed at build time
	}
	return strings.ToValidUTF8(strings.ReplaceAll(text.String(), "\x00", ""), "\uFFFD")
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// listItem keeps the later lines of a text inside one item of a list.
func listItem(text string) string { return "- " + strings.ReplaceAll(text, "\n", "\n  ") }

// fence makes a code block whose fence is longer than any run of backticks in text.
func fence(text string) string {
	// Dropping the NUL bytes later could join two short runs into one that ends the block.
	text = strings.ReplaceAll(text, "\x00", "")
	longest, run := 2, 0
	for _, c := range []byte(text) {
		run++
		if c != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	marks := strings.Repeat("`", longest+1)
	return marks + "\n" + text + "\n" + marks
}

// Failure says how an attempt failed, in words that follow a colon.
func Failure(outcome core.Outcome) string {
	switch outcome {
	case core.NoChange:
		return "it reported success but changed no file"
	case core.GaveUp:
		return "the agent gave up"
	case core.TimedOut:
		return "it ran out of time"
	case core.HookFailed:
		return "a git hook refused the work"
	case core.Conflict:
		return "they conflict with work that has landed since"
	case core.HoldsSecret:
		return "it put a secret in a file"
	case core.Protected:
		return "it changed files that are protected"
	case core.NeedsTest:
		return "no test shows the change"
	case core.NeedsFixes, core.ReviewFailed:
		return "a reviewer found faults that must be fixed"
	case core.ReviewError:
		return "it could not be reviewed"
	case core.OverBudget:
		return "it used up the token budget"
	case core.GateFailed:
		return "the gate failed"
	default:
		return "the agent ended without usable work"
	}
}
