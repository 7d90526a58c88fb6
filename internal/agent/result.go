package agent

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"hench/internal/core"
)

const (
	// maxSearched is how much of the end of a message Find looks at. No model says more at once.
	maxSearched = 4 << 20
	// maxRead bounds the bytes that Find reads over all its candidates.
	// Without it, nested or unclosed objects would take quadratic time.
	maxRead = 8 * maxSearched
)

// Parse reads a result from one JSON object, or returns nil.
// It requires only a boolean success and a string summary, so that
// finished work is not lost over the form of its report.
func (s Schema) Parse(object []byte) *core.Result {
	if !json.Valid(object) {
		return nil
	}
	fields := gjson.ParseBytes(object)
	success, summary := fields.Get("success"), fields.Get("summary")
	if s.Findings {
		return parseReview(fields)
	}
	if s.Proposal {
		return parseProposal(fields)
	}
	if !success.IsBool() || summary.Type != gjson.String {
		return nil
	}
	var needs, question string
	if value := fields.Get("needs").Str; s.Task && (value == core.NeedsNoChange || value == core.NeedsPerson) {
		needs = value
	}
	if s.Question {
		question = strings.TrimSpace(fields.Get("question").Str)
	}
	var unmet []string
	if s.Task {
		unmet = slices.DeleteFunc(lenientList(fields.Get("unmet_criteria")), func(item string) bool { return strings.TrimSpace(item) == "" })
	}
	return &core.Result{
		Needs: needs, Question: question, Unmet: unmet,
		Success:   success.Bool(),
		Summary:   summary.Str,
		Changes:   lenientList(fields.Get("key_changes_made")),
		Learnings: lenientList(fields.Get("key_learnings")),
		Subject:   fields.Get("subject").Str,
		Type:      fields.Get("type").Str,
		Scope:     fields.Get("scope").Str,
		Stop:      s.Stop && fields.Get("should_fully_stop").Type == gjson.True,
	}
}

// parseReview reads a reviewer's result. It requires a list of findings, since a reviewer's silence is not a pass.
// An unknown severity or verdict is read as the most serious one.
func parseReview(fields gjson.Result) *core.Result {
	list := fields.Get("findings")
	if !list.IsArray() {
		return nil
	}
	known := func(value gjson.Result, values []string) string {
		return values[max(0, slices.Index(values, strings.ToLower(value.Str)))]
	}
	result := &core.Result{Success: fields.Get("success").Type != gjson.False, Summary: fields.Get("summary").Str}
	for _, f := range list.Array() {
		result.Findings = append(result.Findings, core.Finding{
			Title: cmp.Or(f.Get("title").Str, f.Str, f.Raw), Location: f.Get("location").Str, Scenario: f.Get("scenario").Str,
			Severity: known(f.Get("severity"), severities()), Verdict: known(f.Get("verdict"), verdicts()),
		})
	}
	return result
}

// Find returns the last result in a message, be it bare, fenced or wrapped in prose, or nil.
func (s Schema) Find(text string) *core.Result {
	text = text[max(0, len(text)-maxSearched):]
	var (
		found          *core.Result
		foundEnd, read int
	)
	for start := len(text); read < maxRead; {
		start = strings.LastIndexByte(text[:start], '{')
		if start < 0 {
			break
		}
		if !strings.HasPrefix(strings.TrimLeft(text[start+1:], " \t\r\n"), `"`) {
			continue
		}
		rest := strings.NewReader(text[start:])
		var object json.RawMessage
		err := json.NewDecoder(rest).Decode(&object)
		read += int(rest.Size()) - rest.Len()

		// An object that starts earlier wins only if it encloses the one found.
		if end := start + len(object); err == nil && end > foundEnd {
			if result := s.Parse(object); result != nil {
				found, foundEnd = result, end
			}
		}
	}
	return found
}

// lenientList reads a list of strings in each of the forms that models give it.
func lenientList(value gjson.Result) []string {
	if value.Type == gjson.String {
		text := strings.TrimSpace(value.Str)
		value = gjson.Parse(text)
		if text != "" && (!value.IsArray() || !json.Valid([]byte(text))) {
			return []string{text}
		}
	}
	if !value.IsArray() {
		return nil
	}
	var items []string
	value.ForEach(func(_, item gjson.Result) bool {
		if item.Type == gjson.String {
			items = append(items, item.Str)
		}
		return len(items) < maxItems
	})
	return items
}
