package ui

import (
	"cmp"
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	"hench/internal/core"
	"hench/internal/journal"
)

// RecordTable lists attempts, a line each.
func RecordTable(records []*journal.Record) string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ID\tSTARTED\tRESULT\tTOKENS\tCOST\tTASK")
	for _, r := range records {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\n", OneLine(ShortID(r.ID)), r.StartedAt.Local().Format("Jan _2 15:04"),
			OneLine(recordResult(r)), TokenTotal(r.Usage()), Cost(r.Usage()), Clip(r.TaskTitle, 60))
	}
	_ = table.Flush() // A Builder never fails.
	return text.String()
}

func recordResult(r *journal.Record) string {
	switch {
	case r.Status != journal.Completed && r.Outcome != "":
		return Outcome(r.Outcome)
	case r.IsMove():
		return "moved, with no agent"
	case r.Proof != "":
		return string(r.Status) + bracketed(r.Labels())
	default:
		return string(r.Status)
	}
}

// Record shows one attempt. runs is the folder that holds the records.
func Record(r *journal.Record, runs string) string {
	row := func(label string, texts ...string) Row {
		if len(texts) == 1 && texts[0] == "" {
			texts = nil
		}
		return Row{label, texts}
	}
	when := r.StartedAt.Local().Format(time.DateTime)
	if !r.FinishedAt.IsZero() {
		when += ", for " + Duration(r.FinishedAt.Sub(r.StartedAt))
	}
	files := row("files", runs+"/"+r.ID+": "+strings.Join([]string{journal.RecordFile, journal.BriefFile, journal.TranscriptFile}, ", "))
	if r.IsLegacy() { // A record of n-dx's has no folder of its own.
		files = row("written by", "n-dx, in "+runs)
	}
	agent := fmt.Sprintf("%s, %s, %s", r.Vendor, cmp.Or(r.Model, "model unknown"), Plural(r.Turns, "turn"))
	if r.IsMove() {
		agent = "none was called"
	}
	return OneLine(r.TaskTitle) + "\n\n" + Rows([]Row{
		row("id", r.ID),
		row("task", fmt.Sprintf("%s, attempt %d", r.TaskID, r.Attempt)),
		row("result", recordResult(r)),
		row("started", when),
		row("agent", agent),
		row("tokens", Tokens(r.Usage())),
		row("cost", Cost(r.Usage())),
		row("summary", r.Summary),
		row("unmet", r.Unmet...),
		row("learned", r.Learnings...),
		row("denied", denials(r.DeniedCommands, r.DeniedWrites)...),
		row("evidence", evidenceLines(r)...),
		row("review", reviewLines(r.Review)...),
		row("to check", r.ToCheck...),
		row("gate", gateResult(r.TestGate)),
		row("error", r.Error),
		row("branch", r.Branch),
		row("commit", bounded(r.Commits, func(c journal.Commit) string { return ShortID(c.SHA) + " " + c.Subject })...),
		row("shelf", r.Shelf),
		files,
	})
}

func gateResult(g journal.TestGate) string {
	switch {
	case !g.Ran:
		return "not run"
	case g.Passed && g.KnownFailures > 0:
		return "passed, but for " + Plural(g.KnownFailures, "known failure") + ": " + g.Command
	case g.Passed && g.RanNoTest:
		return "passed, but ran no test: " + g.Command
	case g.Flaky && g.FirstAttempt != nil:
		return "passed on its re-run: " + g.Command + "\n" + g.FirstAttempt.FailureDigest
	case g.Passed:
		return "passed: " + g.Command
	default:
		return "failed: " + g.Command
	}
}

func reviewResult(r *journal.Review) string {
	if r.Failed != "" {
		return r.Vendor + " gave no verdict: " + r.Detail
	}
	return fmt.Sprintf("%s has %s, %d to be fixed", r.Vendor, Plural(len(r.Findings), "finding"), r.UnrepairedMustFixCount)
}

func reviewLines(r *journal.Review) []string {
	if r == nil {
		return nil
	}
	return append([]string{reviewResult(r)}, bounded(r.Findings, func(f core.Finding) string {
		return Clip(fmt.Sprintf("%s: %s %s", f.Verdict, f.Title, f.Location), 200)
	})...)
}
