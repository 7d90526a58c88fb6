package brief

import (
	"fmt"
	"strings"
)

// MaxFiles is how many files a brief points to.
const MaxFiles = 8

// The budgets are in bytes, and a token is about four bytes. The files get the space that the other parts leave.
const (
	codeBudget     = 16_000
	guideBudget    = 6_000
	findingsBudget = 2_000

	quotedFiles   = 5 // any further files are only named
	maxLine       = 200
	maxFinding    = 500
	maxOtherTests = 1000
)

// CodeInput is what a brief may say about the code.
type CodeInput struct {
	Files      []File   // best first
	OtherTests []string // test files that match the task, and are named after none of the Files
	Findings   []string
	Guide      Guide
}

// File is one that the task is likely to change.
type File struct {
	Path  string
	Lines []Line
	Tests []string
}

// Line is a line of a file, counted from 1.
type Line struct {
	Number int
	Text   string
}

// Query returns the text with which to search for a task's files. Its first line is the task's title.
func (in TaskInput) Query() string {
	title := oneLine(in.Title)
	return strings.Join(append([]string{title, in.Description, in.Body}, in.Criteria...), "\n")
}

// Code returns the part of a brief that is about the code, within its budget.
// It is empty, or starts with a blank line. With only a Guide, it is the same for every attempt.
func Code(in CodeInput) string {
	data := struct {
		Files, Findings []string
		OtherTests      string
		Guide           Guide
	}{Guide: in.Guide, OtherTests: cut(strings.Join(in.OtherTests, ", "), maxOtherTests)}
	if text := data.Guide.Text; len(text) > guideBudget {
		data.Guide.Text = cut(text, guideBudget) + "\n\n[The rest is left out. Read the file for it.]"
	}

	const headings = 700
	left := codeBudget - headings - len(data.Guide.Text) - len(data.OtherTests)
	floor := left - findingsBudget
	for _, finding := range in.Findings {
		finding = cut(oneLine(finding), maxFinding)
		if size := len("\n- ") + len(finding); left-size >= floor {
			data.Findings = append(data.Findings, finding)
			left -= size
		}
	}
	for i, file := range in.Files {
		entry := file.heading()
		if i < quotedFiles && len(file.Lines) > 0 {
			if quoted := entry + "\n\n" + file.quote(); len(quoted)+2 <= left {
				entry = quoted
			}
		}
		if len(entry)+2 <= left {
			data.Files = append(data.Files, entry)
			left -= len(entry) + 2
		}
	}
	return render("code", data)
}

func (f File) heading() string {
	if len(f.Tests) == 0 {
		return "## " + f.Path
	}
	return "## " + f.Path + "\n\nTests: " + strings.Join(f.Tests, ", ")
}

func (f File) quote() string {
	lines := make([]string, len(f.Lines))
	for i, line := range f.Lines {
		lines[i] = fmt.Sprintf("%d: %s", line.Number, cut(line.Text, maxLine))
	}
	return fence(strings.Join(lines, "\n"))
}

// cut keeps up to limit bytes of text, in whole characters.
func cut(text string, limit int) string {
	if len(text) > limit {
		text = text[:limit] + "…"
	}
	return strings.ToValidUTF8(text, "")
}
