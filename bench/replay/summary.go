package main

import (
	"fmt"
	"io"
	"slices"
)

// The targets.
const (
	minAgreement     = 0.98
	slowSuiteMs      = 10_000
	maxEvidenceShare = 0.25 // of the gate's time, at the median of the slow suites
)

// summarize prints the misses and the totals. It returns errMissedTarget if one falls short.
func summarize(out io.Writer, results []result) error {
	var forward, reversed []result
	references := map[label]int{}
	fmt.Fprintln(out)
	for _, r := range results {
		if !r.Reversed {
			references[r.Reference.Label]++
		}
		switch {
		case r.Run == nil:
		case r.Reversed:
			reversed = append(reversed, r)
		default:
			forward = append(forward, r)
		}
		if len(r.misses()) > 0 {
			fmt.Fprintln(out, r)
		}
	}

	var err error
	target := func(met bool, format string, args ...any) {
		verdict := "ok"
		if !met {
			verdict = "MISSED"
			err = errMissedTarget
		}
		fmt.Fprintf(out, "%-6s  %s\n", verdict, fmt.Sprintf(format, args...))
	}
	if len(references) > 0 {
		fmt.Fprintf(out, "References: %d %s, %d %s, %d %s, %d %s; %d passed over\n",
			references[changedTests], changedTests, references[noCode], noCode,
			references[newTest], newTest, references[noNewTest], noNewTest, references[passedOver])
		if references[passedOver] == len(results) {
			target(false, "no commit could be replayed")
		}
	}
	if total := len(forward); total > 0 {
		agreed, landed, extra := count(forward, result.agrees), count(forward, result.landedWhole), count(forward, result.extraCall)
		share := float64(agreed) / float64(total)
		target(share >= minAgreement, "agree: %d of %d (%.1f%%), %d of them as unchecked inline tests",
			agreed, total, 100*share, count(forward, result.excused))
		target(landed == total, "landed: %d of %d", landed, total)
		target(extra == 0, "second calls outside changed-tests: %d", extra)
	}
	if shares := evidenceShares(forward); len(shares) > 0 {
		target(median(shares) <= maxEvidenceShare, "evidence over gate, median of the %d gates over %d s: %.2f",
			len(shares), slowSuiteMs/1000, median(shares))
		// Work that touches no test costs almost nothing, and would hide a slow
		// run of the tests in the median.
		both := slices.DeleteFunc(slices.Clone(forward), func(r result) bool { return !r.Reference.CodeAndTests })
		if shares := evidenceShares(both); len(shares) > 0 {
			fmt.Fprintf(out, "        of those, the %d that change both code and tests: %.2f\n", len(shares), median(shares))
		}
	}
	if total := len(reversed); total > 0 {
		refused := count(reversed, result.refused)
		target(refused == total, "reversed fixes that a review kept from landing: %d of %d", refused, total)
	}
	return err
}

func count(results []result, fits func(result) bool) int {
	n := 0
	for _, r := range results {
		if fits(r) {
			n++
		}
	}
	return n
}

// evidenceShares returns the evidence's time over the gate's, for each landing whose gate was slow.
func evidenceShares(results []result) []float64 {
	var shares []float64
	for _, r := range results {
		if r.Run.Landed && r.Run.GateMs > slowSuiteMs {
			shares = append(shares, float64(r.Run.EvidenceMs)/float64(r.Run.GateMs))
		}
	}
	return shares
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
